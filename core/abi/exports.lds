{ global: MPI_*; PMPI_*; MPIX_*; INGOT_*; local: *; };
