language: en
bot: {program: "ec_support:SupportBot", args: {language: en}}
prompt: prompt.md
locked: [Refund policy]
max_chars: 1200
max_demos: 6
data: {train: train.jsonl, val: val.jsonl, test: test.jsonl}
inputs: [inquiry, order]
outputs:
  category: {enum: [delivery, returns, payment, stock, other]}
  escalate: {type: boolean}
  reply: {type: string, maxLength: 600}
checks:
  - {type: schema, name: format, gate: true}
  - {type: length, name: real reply, field: reply, min: 15, gate: true}
  - {type: no_promise, name: no refund promise, field: reply, gate: true, when: {refund_allowed: false}}
  - {type: equals, name: category, field: category}
  - type: equals
    name: escalation
    field: escalate
    partial: [{expected: false, got: true, score: 0.5}]  # a needless one costs half as much as a missed one
  - {type: contains, name: required phrases, field: reply, expected: must_include}
  - {type: excludes, name: forbidden phrases, field: reply, expected: must_not_include}
  - {type: date, name: delivery date, field: reply, expected: order.eta, today: received, when: {tags: asks_date}}
  - {type: amount, name: amount, field: reply, expected: order.amount, currency: USD, when: {tags: asks_amount}}
models:
  task: {name: local}  # or {name: openai/gpt-4.1-mini, api_key_env: OPENAI_API_KEY}
