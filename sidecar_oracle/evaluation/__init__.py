"""`sidecar eval memory`: reading its input and showing its report."""
