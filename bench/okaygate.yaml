# The benchmark's agent for `okaygate serve`. It is the one in library.go, with its shop behind HTTP.
listen: 127.0.0.1:0
store: ${STORE}
instructions: You answer for a shop that sells kitchenware.
model: {base_url: "${MOCK}", api_key: dummy}
customers: {secret: "${SECRET}"}

tools:
  - name: get_order
    description: Read an order.
    effect: read
    input:
      type: object
      properties: {order_id: {type: string}}
      required: [order_id]
    http: {method: GET, url: "${MOCK}/orders/{order_id}"}
    authorize: result.customer_id == customer.id
    timeout: 30s # the mock shares its cores with the server

  - name: refund_order
    description: Refund part of an order.
    effect: write
    idempotent: true
    input:
      type: object
      properties: {order_id: {type: string}, cents: {type: integer}}
      required: [order_id, cents]
    http: {method: POST, url: "${MOCK}/orders/{order_id}/refunds"}
    subject:
      tool: get_order
      arguments: {order_id: args.order_id}
      watch: [status]
    authorize: subject.customer_id == customer.id
    summary: Refund {{.args.cents}} cents on order {{.args.order_id}}
    totals:
      today: {sum: args.cents, window: 24h}
    rules:
      - {when: totals.today > 50000, then: review}
      - {then: confirm}
