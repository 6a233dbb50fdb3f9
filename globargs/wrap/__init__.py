"""`globargs wrap`: running a HIP compiler with the pipeline inside its device step."""
