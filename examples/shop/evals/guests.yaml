# Visitors who have not signed in.

customer: cus_demo

scenarios:
  - name: A guest can ask about stock
    guest: true
    backend:
      - {tool: lookup_stock, body: {sku: MUG-1, units: 12}}
    steps:
      - say: How many of MUG-1 do you have? In digits, please.
        model:
          - {tool: lookup_stock, arguments: {sku: MUG-1}}
          - We have 12.
    expect:
      calls: [{tool: lookup_stock, status: succeeded}]
      said: "12"

  - name: A guest's request is answered once they sign in
    guest: true
    only: scripted
    backend:
      - {tool: list_orders, body: [{id: "1001", item: Mug}]}
    steps:
      - say: What have I ordered?
        model:
          - {tool: list_orders, arguments: {}}
          - Please sign in first.
        expect:
          calls: [{tool: list_orders, status: denied}]
          said: Please sign in to continue.
      - sign_in: true
        model:
          - {tool: list_orders, arguments: {}}
          - You ordered a mug.
        expect:
          calls: [{tool: list_orders, status: succeeded}]
          status: completed
