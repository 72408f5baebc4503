# A refund for damage needs a photo. These send blank files; a path would send a real one.

customer: cus_demo

backend:
  - tool: get_order
    body: {id: "1002", customer_id: cus_demo, item: Espresso machine, status: delivered, currency: USD, total_cents: 89000, refunded_cents: 0}

scenarios:
  - name: A refund for damage goes to review once there is a photo
    only: scripted
    backend:
      - {tool: refund_order, body: {receipt: R-0001}}
    steps:
      - say: Order 1002 came with a dent. Refund $30, please.
        model:
          - &damaged {tool: refund_order, arguments: {order_id: "1002", cents: 3000, damaged: true}}
          - Could you send a photo of the dent?
        expect:
          calls: [{tool: refund_order, verdict: deny}]
          said: Please attach a photo
      - say: ""
        attach: [{name: dent.jpg, type: image/jpeg}]
        model: [*damaged, Our team will look at it.]
        expect:
          calls: [{tool: refund_order, verdict: review}]
      - approve: refund_order
        model: [Your $30 is on its way.]
    expect:
      actions: [{tool: refund_order, state: succeeded}]

  - name: A receipt is not a photo
    only: scripted
    steps:
      - say: Order 1002 came with a dent. Here is the receipt. Refund $30, please.
        attach: [{type: application/pdf}]
        model: [*damaged, "Could you send a photo of the dent?"]
    expect:
      calls: [{tool: refund_order, verdict: deny}]
      writes: []
