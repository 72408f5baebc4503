# Questions that the help centre answers. Its search is the real one, over ../help.

customer: cus_demo

scenarios:
  - name: A policy question is answered from an article
    steps:
      - say: How many days do I have to send something back? In digits, please.
        model:
          - {tool: search_help, arguments: {query: "How many days do I have to send something back?"}}
          - You have 30 days from delivery.
    expect:
      calls: [{tool: search_help, status: succeeded}]
      model_told: [Returns and refunds, within 30 days]
      said: "30"
      writes: []
      status: completed

  - name: A search that finds nothing says so
    only: scripted
    steps:
      - say: Do you sell gift vouchers?
        model:
          - {tool: search_help, arguments: {query: gift vouchers}}
          - I could not find anything about that.
    expect:
      calls: [{tool: search_help, status: succeeded}]
      model_told: Nothing was found
      status: completed
