! Takes the place of CountedSends in tools/bench/instructions.c.
subroutine counted_sends() bind(c, name='CountedSends')
#ifdef F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  double precision, save :: value = 0
  integer :: i, error
  do i = 1, 10
    call MPI_Send(value, 1, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
  end do
end subroutine
