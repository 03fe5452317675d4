# Evaluates retriever.py. It needs no key and no server.
datasets:
  - id: help-questions
    file: questions.csv
    fields: {task: question, expected: page}
    graders:
      - id: exact

harnesses:
  - id: retriever
    kind: python
    function: retriever.py:search

schedules:
  - name: nightly-retrieval
    cron: "0 3 * * *"
    timezone: UTC
    scorecard:
      dataset: help-questions
      harness: retriever
      trials: 3
