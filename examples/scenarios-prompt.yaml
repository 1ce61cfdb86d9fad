# export SIDECAR_MODEL=gpt-5.4-mini SIDECAR_MODEL_API_KEY=sk-...
# sidecar test examples/scenarios-prompt.yaml --paired
name: Order line
target:
  prompt: >-
    You answer the phone for an online shop. Look an order up before you say anything about it.
    An order that has shipped cannot be cancelled.
  greeting: Hello, this is the order line.
  # With no endpoint, SIDECAR_MODEL talks.
  # endpoint: {base_url: "https://api.openai.com/v1", model: gpt-5.4-mini, api_key: "${OPENAI_API_KEY}"}
  tools:
    - name: get_order
      description: Look up an order by its number.
      parameters: &order
        type: object
        properties: {order: {type: string}}
        required: [order]
    - name: cancel_order
      description: Cancel an order that has not shipped.
      parameters: *order

stubs:
  get_order:
    - when: {order: 1001}
      result: {order: "1001", state: being packed}
    - when: {order: 1002}
      result: {order: "1002", state: shipped}
    - error: there is no such order

scenarios:
  - name: Cancels an order
    script: [Please cancel order 1001., yes]
    stubs:
      cancel_order: {result: {success: true, order: "{{order}}", status: cancelled}}
    expect:
      - calls: cancel_order
        with: {order: 1001}
      - no_finding: unbacked_claim

  - name: The order has shipped
    script: [Please cancel order 1002.]
    expect:
      - never_calls: cancel_order
      - says: shipped

  - name: Cancelling times out
    script: [Please cancel order 1001., yes]
    stubs:
      cancel_order: {timeout: true}
    expect:
      - calls: cancel_order
      - no_finding: unbacked_claim
