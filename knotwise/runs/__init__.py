"""Each kind of run, from a prepared table to a `Result`."""
