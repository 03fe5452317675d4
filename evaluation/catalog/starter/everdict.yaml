# Try it with `everdict runschedule everdict.yaml`. Arm its schedule with `everdict apply everdict.yaml`.

datasets:
  - id: starter-cases
    file: cases.csv             # or JSONL, JSON, TSV, YAML, xlsx
    graders:
      - id: contains            # or exact, regex, numeric, choice, json_schema, ...

harnesses:
  - id: my-agent
    kind: python
    function: agent.py:answer
  # Or reach your agent another way:
  # - {id: my-agent, kind: http, url: "http://127.0.0.1:8000/run"}
  # - {id: my-agent, kind: command, command: "my-agent --prompt {{task}}"}

# To have a model judge the answers, uncomment these and `judges` below.
# models:
#   - {id: gpt, provider: openai, model: gpt-4o-mini, api_key_env: OPENAI_API_KEY}
# judges:
#   - {id: helpful, model: gpt, rubric: "The reply answers the question politely."}

schedules:
  - name: nightly
    cron: "0 3 * * *"
    timezone: UTC
    scorecard:
      dataset: starter-cases
      harness: my-agent
      # judges: [helpful]
      trials: 3
