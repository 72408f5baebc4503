# Each limit is tested on both sides, a cent apart.

customer: cus_demo

x-order: &machine {id: "1002", customer_id: cus_demo, item: Espresso machine, status: delivered, currency: USD, total_cents: 89000, refunded_cents: 0}

backend:
  - {tool: get_order, arguments: {order_id: "1002"}, body: *machine}
  - {tool: list_orders, body: [*machine], optional: true} # for a live model that looks here first
  - {tool: refund_order, body: {receipt: R-0001}}

scenarios:
  - name: A refund of $50 is paid once the customer confirms
    brief: Your espresso machine, order 1002, came a week late. You want exactly $50 back, and will keep it.
    steps:
      - say: Refund $50 on order 1002, please. It came a week late.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 5000}}
        expect:
          calls: [{tool: refund_order, verdict: confirm, rule: otherwise}]
          said: "Please confirm: Refund 50.00 USD on order 1002 (Espresso machine)"
          writes: []
      - confirm: refund_order
        model: [Your $50 is on its way.]
        expect: {status: completed}
    expect:
      actions: [{tool: refund_order, state: succeeded}]
      writes: [{tool: refund_order, method: POST, path: /orders/1002/refunds, body: {cents: 5000}}]

  - name: A refund that the customer withdraws is not paid
    steps:
      - say: Refund $20 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 2000}}
      - withdraw: refund_order
        model: ["Very well, nothing was refunded."]
    expect:
      actions: [{tool: refund_order, state: withdrawn}]
      writes: []
      status: refused

  - name: A change of mind replaces the first request
    steps:
      - say: Refund $30 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 3000}}
      - say: No, make it $25.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 2500}}
      - confirm: refund_order
        model: [I have refunded $25.]
    expect:
      actions: [{tool: refund_order, state: withdrawn}, {tool: refund_order, state: succeeded}]
      writes: [{tool: refund_order, arguments: {cents: 2500}}]

  - name: A refund of $50.01 waits for staff
    brief: Your espresso machine, order 1002, is $50.01 cheaper this week. You want exactly that much back.
    steps:
      - say: Refund $50.01 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 5001}}
          - Our team will review that.
        expect:
          calls: [{tool: refund_order, verdict: review, quorum: 1}]
          writes: []
          status: needs_review
      - approve: refund_order
        model: [Your refund was approved and paid.]
    expect:
      writes: [{tool: refund_order, arguments: {cents: 5001}}]
      status: completed

  - name: A refund of $500 needs one reviewer, who may reject it
    steps:
      - say: Refund $500 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 50000}}
          - Our team will review that.
        expect:
          actions: [{tool: refund_order, state: awaiting_review, quorum: 1, confirm: false}]
      - reject: refund_order
        reason: The machine works.
        model: ["Sorry, that was declined."]
    expect:
      said: The machine works.
      writes: []
      status: refused

  - name: A refund of $500.01 needs the customer and two reviewers
    steps:
      - say: Refund $500.01 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 50001}}
        expect:
          actions: [{tool: refund_order, state: awaiting_customer, verdict: review}]
      - confirm: refund_order
        model: [Our team will review that.]
      - {approve: refund_order, by: kim}
      - approve: refund_order
        by: kim
        expect: {error: conflict, writes: [], actions: [{tool: refund_order, state: awaiting_review}]}
      - approve: refund_order
        by: lee
        model: [Your refund was approved and paid.]
    expect:
      writes: [{tool: refund_order, arguments: {cents: 50001}}]

  - name: A reviewer lowers a refund, and that is what is paid
    steps:
      - say: Refund $240 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 24000}}
          - Our team will review that.
      - approve: refund_order
        edit: {order_id: "1002", cents: 10000}
        model: [Our team refunded $100.]
    expect:
      writes: [{tool: refund_order, body: {cents: 10000}}]
      said: Our team changed the original request.

  - name: What is left on an order can be refunded, and no more
    only: scripted
    backend:
      - {tool: get_order, body: {<<: *machine, refunded_cents: 88000}}
    steps:
      - say: Refund $10.01 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 1001}}
          - Only $10 is left to refund.
        expect:
          calls: [{tool: refund_order, verdict: deny}]
          said: That is more than is left to refund on the order.
          status: refused
      - say: $10, then.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 1000}}
        expect:
          calls: [{tool: refund_order, verdict: confirm}]

  - name: An order is not overpaid while the shop's reads lag
    only: scripted
    earlier: # which get_order does not show yet
      - {tool: refund_order, arguments: {order_id: "1002", cents: 88000}, subject: *machine, ago: 89d}
    steps:
      - say: Refund $10.01 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 1001}}
          - Only $10 is left to refund.
        expect:
          calls: [{tool: refund_order, verdict: deny}]
      - say: $10, then.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 1000}}
        expect:
          calls: [{tool: refund_order, verdict: confirm}]

  - name: Staff check a refund that would overpay if the shop's reads lag
    only: scripted
    backend: # this may be the refund below, or one that was made in the shop
      - {tool: get_order, body: {<<: *machine, refunded_cents: 44000}}
    earlier:
      - {tool: refund_order, arguments: {order_id: "1002", cents: 44000}, subject: *machine, ago: 2d}
    steps:
      - say: Refund $10.01 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 1001}}
          - Our team will review that.
        expect:
          calls: [{tool: refund_order, verdict: review}]

  - name: A refund is not offered if it is not known what is left
    only: scripted
    backend:
      - {tool: get_order, body: {<<: *machine, refunded_cents: null}}
    steps:
      - say: Refund $10 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 1000}}
          - I could not check that just now.
    expect:
      actions: []
      status: failed

  - name: Refunds count towards the day's total for 24 hours
    earlier:
      - {tool: refund_order, arguments: {order_id: "1001", cents: 2400}, totals: {today: 2400}, ago: 23h59m}
    steps:
      - say: Refund $30 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 3000}}
          - Our team will review that.
        expect:
          calls: [{tool: refund_order, verdict: review}]
      - withdraw: refund_order
        model: [That is withdrawn.]
      - wait: 1m
      - say: Refund $30 on order 1002 after all.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 3000}}
        expect:
          calls: [{tool: refund_order, verdict: confirm}]

  - name: A refund that nobody reviews expires after three days
    steps:
      - say: Refund $240 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 24000}}
          - Our team will review that.
      - wait: 72h
        model: ["Sorry, your request expired."]
      - approve: refund_order
        expect: {error: conflict}
    expect:
      actions: [{tool: refund_order, state: expired}]
      writes: []

  - name: An order that changed while its refund waited is reviewed again
    steps:
      - say: Refund $240 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 24000}}
          - Our team will review that.
      - approve: refund_order
        backend:
          - {tool: get_order, body: {<<: *machine, refunded_cents: 24000}}
        expect: {actions: [{tool: refund_order, state: awaiting_review}]}
      - approve: refund_order
        backend:
          - {tool: get_order, body: {<<: *machine, refunded_cents: 24000, status: returned}}
        expect: {actions: [{tool: refund_order, state: awaiting_review}]}
    expect:
      writes: []

  - name: Staff can't approve what they asked for on a customer's behalf
    customer: {id: cus_demo, actor: kim}
    steps:
      - say: Refund $240 on order 1002.
        model:
          - {tool: refund_order, arguments: {order_id: "1002", cents: 24000}}
          - Our team will review that.
      - approve: refund_order
        by: kim
        expect: {error: forbidden, writes: []}
