objective: The caller gets the appointment, the answer or the person that they called for.
conversation:
  greeting: Thank you for calling {{business}}. How can I help you?
  prompt: >-
    You are the receptionist of {{business}}. Be warm and brief. Give no medical, legal or financial advice.
    In an emergency, tell the caller to hang up and ring the emergency services. If you cannot help, offer to
    take a message.
  stages:
    - name: welcome
      goal: Learn why the caller rang, and answer simple questions.
      exits:
        - {to: book, when: The caller wants a new appointment.}
        - {to: change, when: "The caller wants to check, move or cancel an appointment."}
    - name: book
      goal: Agree on a free time and book it.
      prompt: Offer at most three free times. Get the caller's name, and their yes to the time, before you book.
      tools: [find_slots, book_appointment]
      exits:
        - {to: confirm}
        - {to: welcome, when: The caller no longer wants a new appointment.}
    - name: confirm
      goal: Tell the caller what was booked, and close the call.
      prompt: Give the day and time from the booking's result. On the phone, offer to text them.
      requires: [book_appointment]
      tools: [send_sms]
      exits:
        - {to: welcome, when: The caller needs something else.}
    - name: change
      goal: Find the caller's appointment, and move or cancel it if they ask.
      prompt: Say which appointment you mean, and get a yes, before you change it.
      tools: [list_appointments, find_slots, reschedule_appointment, cancel_appointment]
      exits:
        - {to: welcome, when: The caller needs something else.}
toolbox:
  sms: {}
  appointments:
    timezone: UTC
    hours: {mon: 09:00-17:00, tue: 09:00-17:00, wed: 09:00-17:00, thu: 09:00-17:00, fri: 09:00-17:00}
