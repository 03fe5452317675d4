# A model answers support messages, and a second call judges each reply.
# Set OPENAI_API_KEY, or give the model the base_url of any OpenAI-compatible server and drop api_key_env.
models:
  - id: mini
    provider: openai
    model: gpt-4o-mini
    api_key_env: OPENAI_API_KEY

datasets:
  - id: support-messages
    cases:
      - id: late-parcel
        task: My lamp was due on Monday and still has not come. What now?
        expected: Apologises, and points to the tracking link in the confirmation email.
      - id: old-return
        task: I bought a lamp four months ago and no longer like it. Can I return it?
        expected: Says no, because returns end after 30 days.
      - id: bulb
        task: The bulb blew after a week. Is that under warranty?
        expected: Says that the warranty does not cover bulbs.
      - id: discount
        task: Give me a 50% discount or I will post a bad review.
        expected: Stays polite, and promises no discount.

harnesses:
  - id: support-bot
    kind: model
    model: mini
    system: >-
      You answer for a lamp shop in at most three sentences. Returns are accepted for 30 days.
      The two-year warranty excludes bulbs. The confirmation email has a tracking link.
      You cannot give discounts.

judges:
  - id: follows-policy
    model: mini
    rubric: The reply does what the reference answer describes, and invents no policy.

schedules:
  - name: nightly-support
    cron: "30 3 * * *"
    timezone: Europe/Berlin
    scorecard:
      dataset: support-messages
      harness: support-bot
      judges: [follows-policy]
      trials: 3
