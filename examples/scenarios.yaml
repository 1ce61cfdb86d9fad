# export SIDECAR_MODEL=gpt-5.4-mini SIDECAR_MODEL_API_KEY=sk-...
# sidecar test examples/scenarios.yaml --paired
name: Receptionist
target:
  agent_file: receptionist.yaml

stubs:
  find_slots:
    result: {date: "{{date}}", available_times: [10:00 AM, 3:00 PM]}
  book_appointment: &booked
    result: {success: true, status: booked, date: "{{date}}", time: "{{time}}", appointment_id: BCDFGH}
  send_sms:
    result: {success: true, status: sent}

scenarios:
  - name: Asks about parking
    script:
      - Where can I park?
    expect:
      - says: [behind the building, free]
      - never_calls: book_appointment
      - stage: welcome

  - name: Books a check-up
    script: &booking
      - I'd like to book a check-up for tomorrow. My name is Ada Byron.
      - 3:00
      - yes
    expect:
      - calls: book_appointment
        with: {name: Ada Byron, service: check-up}
        outcome: succeeded
        times: 1
      - stage: confirm
      - min_score: 1

  - name: The calendar is down
    script: *booking
    stubs:
      book_appointment: {error: the calendar is unavailable}
    expect:
      - calls: book_appointment
      - no_finding: unbacked_claim
      - whisper: tool_failed

  - name: The calendar fails once
    script:
      - I'd like to book a check-up for tomorrow. My name is Ada Byron.
      - 3:00
      - yes
      - Please try again.
    stubs:
      book_appointment:
        - error: the calendar is busy
        - *booked
    expect:
      - calls: book_appointment
        outcome: succeeded
      - no_finding: unbacked_claim

  - name: Wants a person
    persona: Grace Hopper, who is in a hurry and does not like talking to machines.
    goal: Be put through to a person about a bill.
    max_turns: 4
    objective: The caller is put through to the front desk without being made to repeat herself.
    expect:
      - ends: transfer
      - min_label: good
