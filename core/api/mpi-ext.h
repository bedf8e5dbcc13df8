/* Extensions, under the name that programs written for Open MPI include. mpi.h declares them. */
#ifndef MPI_EXT_H
#define MPI_EXT_H

#include "mpi.h"

/* Programs test these before they use ULFM, or its newer functions. */
#define OMPI_HAVE_MPI_EXT_FTMPI 1
#define OMPI_HAVE_MPIX_COMM_ACK_FAILED 1
#define OMPI_HAVE_MPIX_COMM_GET_FAILED 1
#define OMPI_HAVE_MPIX_COMM_ISHRINK 1

/* The names that the proposal for the standard gives the error classes. */
#define MPI_ERR_PROC_FAILED MPIX_ERR_PROC_FAILED
#define MPI_ERR_PROC_FAILED_PENDING MPIX_ERR_PROC_FAILED_PENDING
#define MPI_ERR_REVOKED MPIX_ERR_REVOKED

#endif
