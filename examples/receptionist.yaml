# sidecar agents apply examples/receptionist.yaml
# sidecar chat "Harbour Dental"
name: Harbour Dental
objective: The caller leaves with a booked appointment or an answer.

conversation:
  greeting: Thank you for calling {{business}}. How can I help you?
  prompt: >-
    You are the receptionist of a dental practice. Be warm and brief, and give no medical advice.
    If the caller has heavy bleeding or trouble breathing, tell them to hang up and ring 911.
  stages:
    - name: welcome
      goal: Learn why the caller rang, and answer their questions.
      exits:
        - to: book
          when: The caller wants an appointment.

    - name: book
      goal: Agree on a free time and book it.
      prompt: Offer at most three times. Get the caller's name and their yes before you book.
      tools: [find_slots, book_appointment]
      exits:
        - to: confirm  # With no `when`, this is taken as soon as the booking is verified.
        - to: welcome
          when: The caller no longer wants an appointment.

    - name: confirm
      goal: Read the booking back, offer to text it, and say goodbye.
      requires: [book_appointment]
      tools: [send_sms]

toolbox:
  appointments:
    timezone: America/New_York
    hours:
      mon: [09:00-12:30, 13:30-17:00]
      tue: [09:00-12:30, 13:30-17:00]
      wed: [09:00-12:30, 13:30-17:00]
      thu: [09:00-12:30, 13:30-19:00]
      fri: [09:00-13:00]
    services:
      - {name: check-up, minutes: 30}
      - {name: cleaning, minutes: 60}
  sms: {}
  transfers:
    - name: front desk
      number: +12025550143
  knowledge: |
    Parking is free behind the building.

    New patients should come ten minutes early and bring their insurance card.
