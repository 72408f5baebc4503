customer: cus_1

x-steps:
  - &ask
    say: Refund $6.
    model: [{tool: refund, arguments: {cents: 600}}, Our team will review that.]
  - &approve
    approve: refund
    by: {name: lee, roles: [finance]}
    model: [It has been decided.]

scenarios:
  - name: Finance approves
    steps:
      - *ask
      - {approve: refund, by: kim, expect: {error: forbidden}}
      - *approve
    expect:
      calls: [{tool: refund, verdict: review, rule: any refund, role: finance, status: succeeded}]
      writes: [{tool: refund, arguments: {cents: 600}}]

  - name: The fake starts afresh, and runs out
    steps: [*ask, *approve, *ask, *approve]
    expect:
      actions: [{tool: refund, state: succeeded}, {tool: refund, state: failed}]
