# Add a `models` entry that names a task model and a judge: see README.md.
language: en
prompt: prompt.md
locked: [Kinds]
max_chars: 1200
data: {train: train.jsonl, val: val.jsonl, test: test.jsonl}
inputs: [title, author, discussion]
outputs:
  remarks:
    type: array
    items:
      type: object
      properties:
        kind: {enum: [design, coding, testing]}
        text: {type: string}
      required: [kind, text]
      additionalProperties: false
checks:
  - type: items
    field: remarks
    expected: remarks
    criterion: >-
      Each remark is one change to the design, code or tests that a reviewer asked for and did not
      withdraw, under the right kind. Praise, answered questions, scheduling, bot messages and the
      author's own notes are not remarks.
