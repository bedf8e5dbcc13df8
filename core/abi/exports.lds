{ global: MPI_*; PMPI_*; MPIX_*; ingot_checkpoint_*; local: *; };
