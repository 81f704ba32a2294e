"""Where the games of a study run: processes on this machine, or a Dask cluster."""
