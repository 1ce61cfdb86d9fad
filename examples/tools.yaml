# For `sidecar audit --tools`. Declare only what a tool's name and result do not make plain.
# Conditions are JMESPath, applied to the tool's result.
tools:
  - name: book_appointment
    action: book
    success: success && appointment_id
    failure: error

  - name: reserve_table
    action: book
    success: status == 'confirmed'
    pending: status == 'waitlisted'

  # A pattern covers a family of tools.
  - name: "check_*"
    writes: false
