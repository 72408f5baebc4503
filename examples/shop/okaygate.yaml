# A support agent for a made-up shop. `okaygate demo` runs this file, and
# `okaygate sandbox` serves its backend at the default address below.

instructions: >-
  You answer for a shop that sells kitchenware and a subscription.
  Amounts are in US cents. Write plain text, not Markdown.

customers:
  # The default is public, so `serve` takes it only on a loopback address.
  secret: ${CUSTOMER_SECRET:-the-example-shop-has-no-real-secret}
  guests: true # visitors can ask questions before they sign in

help_centre: help # Markdown articles, which the agent can search

messages: # what customers see for the tools and their arguments
  de:
    tools.refund_order: Erstattung
    tools.refund_order.order_id: Bestellnummer
    tools.refund_order.cents: Betrag in Cent
    tools.refund_order.damaged: Beschädigt
    tools.cancel_order: Stornierung
    tools.cancel_order.order_id: Bestellnummer
    tools.change_plan: Tarifwechsel
    tools.change_plan.plan: Neuer Tarif

tools:
  - name: lookup_customer
    description: Read fields of the customer's account.
    effect: read
    input:
      type: object
      properties:
        customerId: {type: string, pattern: "^cus_[a-z0-9]+$"}
        fields:
          type: array
          items: {type: string, enum: [plan, status, open_cases]}
          maxItems: 3
      required: [customerId, fields]
    http:
      method: GET
      url: ${SHOP_URL:-http://127.0.0.1:8081}/customers/{customerId}
      headers: &shop
        Authorization: Bearer ${SHOP_TOKEN:-sandbox-token}
    authorize: args.customerId == customer.id
    expose: [plan, status, open_cases]

  - name: lookup_stock
    description: Count the units of a product in stock.
    effect: read
    input:
      type: object
      properties:
        sku: {type: string, pattern: '^[A-Z]+-\d+$', description: "Such as MUG-1, KETTLE-1 or TEAPOT-1."}
      required: [sku]
    http:
      method: GET
      url: ${SHOP_URL:-http://127.0.0.1:8081}/stock/{sku}
      headers: *shop
      error: 'status == 404 ? "There is no such product." : ""'
    authorize: anyone
    guests: true

  - name: list_orders
    description: List the customer's orders.
    effect: read
    input: {type: object, properties: {}}
    http:
      method: GET
      url: ${SHOP_URL:-http://127.0.0.1:8081}/customers/{customer.id}/orders
      headers: *shop
    authorize: anyone # the URL names the verified customer, and the model can't change it
    expose: &order_fields [id, item, status, currency, total_cents, refunded_cents]

  - name: get_order
    description: Read one of the customer's orders.
    effect: read
    input: &one_order
      type: object
      properties:
        order_id: &order_id {type: string, pattern: '^\d+$'}
      required: [order_id]
    http:
      method: GET
      url: ${SHOP_URL:-http://127.0.0.1:8081}/orders/{order_id}
      headers: *shop
    authorize: result.customer_id == customer.id
    expose: *order_fields

  - name: refund_order
    description: Refund part or all of an order.
    effect: write
    idempotent: true
    input:
      type: object
      properties:
        order_id: *order_id
        cents: {type: integer, minimum: 1}
        damaged: {type: boolean, description: Set it only if the refund is for damage.}
      required: [order_id, cents]
    http:
      method: POST
      url: ${SHOP_URL:-http://127.0.0.1:8081}/orders/{order_id}/refunds
      headers: *shop
      error: &refusal 'status == 409 ? body.error : ""' # this shop sends a 409 only if it did nothing
    subject:
      tool: get_order
      arguments: {order_id: args.order_id}
      watch: [status, refunded_cents]
    authorize: subject.customer_id == customer.id
    expose: [receipt, what]
    summary:
      en: Refund {{money .args.cents .subject.currency}} on order {{.subject.id}} ({{.subject.item}})
      de: Erstattung von {{money .args.cents .subject.currency}} für Bestellung {{.subject.id}} ({{.subject.item}})
    totals:
      order: {sum: args.cents, window: 90d, per: subject.id} # in case refunded_cents lags
      today: {sum: args.cents, window: 24h}
    rules:
      - when: args.cents > subject.total_cents - subject.refunded_cents
        then: deny
        reason:
          en: That is more than is left to refund on the order.
          de: Das ist mehr, als für diese Bestellung noch erstattet werden kann.
      - when: totals.order > subject.total_cents
        then: deny
        reason:
          en: With the refunds already asked for, that is more than the order's total.
          de: Zusammen mit den bereits beantragten Erstattungen ist das mehr als der Bestellwert.
      - when: has(args.damaged) && args.damaged && !attachments.exists(f, f.type.startsWith("image/"))
        then: deny
        reason:
          en: Please attach a photo of the damage first.
          de: Bitte hängen Sie zuerst ein Foto des Schadens an.
      - when: args.cents > 50000
        then: review
        quorum: 2
        confirm: true
        reason: It is over $500.
      - when: has(args.damaged) && args.damaged
        then: review
        reason: Check that the photo shows the damage.
      - when: totals.order > subject.total_cents - subject.refunded_cents
        then: review
        reason: The order's figures may not show a recent refund. Check what is left in the shop.
      - when: totals.today > 5000
        then: review
        reason: The day's refunds come to more than $50.
      - then: confirm

  - name: cancel_order
    description: Cancel an order that has not shipped, and pay it back.
    effect: write
    idempotent: true
    input: *one_order
    http:
      method: POST
      url: ${SHOP_URL:-http://127.0.0.1:8081}/orders/{order_id}/cancellation
      headers: *shop
      error: *refusal
    subject:
      tool: get_order
      arguments: {order_id: args.order_id}
      watch: [status]
    authorize: subject.customer_id == customer.id
    expose: [receipt, what]
    summary:
      en: Cancel order {{.subject.id}} ({{.subject.item}})
      de: Stornierung der Bestellung {{.subject.id}} ({{.subject.item}})
    rules:
      - when: subject.status != "processing"
        then: deny
        reason:
          en: Only an order that is still being processed can be cancelled.
          de: Nur eine Bestellung, die noch bearbeitet wird, kann storniert werden.
      - then: confirm

  - name: change_plan
    description: Move the customer to another plan.
    effect: write
    idempotent: true
    input:
      type: object
      properties:
        plan: {type: string, enum: [free, team, enterprise]}
      required: [plan]
    http:
      method: PUT
      url: ${SHOP_URL:-http://127.0.0.1:8081}/customers/{customer.id}/plan
      headers: *shop
      error: *refusal
    subject:
      tool: lookup_customer
      arguments: {customerId: customer.id, fields: '["plan", "status"]'}
      watch: [plan]
    authorize: subject.status == "active"
    expose: [receipt, what]
    summary:
      en: Change the plan from {{.subject.plan}} to {{.args.plan}}
      de: Tarifwechsel von {{.subject.plan}} zu {{.args.plan}}
    rules:
      - when: args.plan == subject.plan
        then: deny
        reason:
          en: That is the current plan.
          de: Das ist bereits Ihr Tarif.
      - when: args.plan == "free"
        then: review
        confirm: true
        reason: It ends a paid plan.
      - then: confirm
