# An agent that checks the links in project/. docs/chores.md has the commands.
models:
  - id: gpt
    provider: openai
    model: gpt-4o
    api_key_env: OPENAI_API_KEY
agents:
  - id: eve
    model: gpt
    instructions: >-
      Report only what you have checked with a tool. Name each broken link's file, line and target.
