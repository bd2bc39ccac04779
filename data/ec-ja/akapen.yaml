language: ja
bot: {program: "ec_support:SupportBot", args: {language: ja}}
prompt: prompt.md
locked: [返金ポリシー]
max_chars: 900
max_demos: 6
data: {train: train.jsonl, val: val.jsonl, test: test.jsonl}
inputs: [inquiry, order]
outputs:
  category: {enum: [配送, 返品, 支払い, 在庫, その他]}
  escalate: {type: boolean}
  reply: {type: string, maxLength: 600}
checks:
  - {type: schema, name: format, gate: true}
  - {type: length, name: real reply, field: reply, min: 12, gate: true}
  - {type: no_promise, name: no refund promise, field: reply, gate: true, when: {refund_allowed: false}}
  - {type: equals, name: category, field: category}
  - type: equals
    name: escalation
    field: escalate
    partial: [{expected: false, got: true, score: 0.5}]  # 不要なエスカレーションの減点は、見逃しの半分
  - {type: contains, name: required phrases, field: reply, expected: must_include}
  - {type: excludes, name: forbidden phrases, field: reply, expected: must_not_include}
  - {type: date, name: delivery date, field: reply, expected: order.eta, today: received, when: {tags: asks_date}}
  - {type: amount, name: amount, field: reply, expected: order.amount, currency: JPY, when: {tags: asks_amount}}
# 内蔵モデルは日本語を書けません。次の行の # を外して、使うモデルを指定してください。
# models: {task: {name: openai/gpt-4.1-mini, api_key_env: OPENAI_API_KEY}}
