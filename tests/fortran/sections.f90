! What only mpi_f08 has: array sections, optional errors, keywords and large counts. For two ranks.
program sections
  use mpi_f08
  implicit none
  integer :: rank, peer, i, error, class
  integer, asynchronous :: a(8, 6), b(8, 6), fresh(8, 6), expected(8, 6)
  integer(MPI_COUNT_KIND) :: large
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status
  type(MPI_Datatype) :: alternate
  type(MPI_Win) :: window
  type :: particle
    integer :: id
    double precision :: mass
  end type
  type(particle), target :: particles(5)
  double precision, pointer :: masses(:)

  call MPI_Init()
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank)
  peer = 1 - rank
  call check(MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING, 'the constants')
  fresh = reshape([(i, i=1, 48)], [8, 6])
  a = fresh + 100*rank

  call start()
  call MPI_Irecv(b(2:8:2, 6:1:-2), 12, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(1))
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Isend(a(3:4, :), 12, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(2))
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  expected(2:8:2, 6:1:-2) = reshape(fresh(3:4, :), [4, 3]) + 100*peer
  call check(all(b == expected), 'non-blocking sections')

  call start()
  call MPI_Type_vector(3, 1, 2, MPI_INTEGER, alternate)
  call MPI_Type_commit(alternate)
  call MPI_Sendrecv(a(5, :), 1, alternate, peer, 0, b(1, :), 5_4, MPI_INTEGER, peer, 0, &
                    MPI_COMM_WORLD, status)
  call MPI_Get_count(status, MPI_INTEGER, large)
  expected(1, 1:3) = fresh(5, 1:5:2) + 100*peer
  call check(all(b == expected) .and. large == 3, 'a datatype within a section')

  call start()
  call MPI_Iallgather(a(1, 1:3), 3, MPI_INTEGER, b(7, :), 3, MPI_INTEGER, MPI_COMM_WORLD, requests(1))
  b(8, :) = 9
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
  expected(7, :) = [fresh(1, 1:3), fresh(1, 1:3) + 100]
  expected(8, :) = 9
  call check(all(b == expected), 'a non-blocking collective')

  call MPI_Allreduce_init(MPI_IN_PLACE, b(2, :), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                          MPI_INFO_NULL, requests(1))
  do i = 1, 2
    b(2, :) = i + rank
    call MPI_Start(requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    expected(2, :) = 2*i + 1
    call check(all(b == expected), 'a persistent collective')
  end do
  call MPI_Request_free(requests(1))

  call start()
  call MPI_Win_create(b, 192_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window)
  call MPI_Win_fence(0, window)
  call MPI_Accumulate(a(2, :), 6, MPI_INTEGER, peer, 8_MPI_ADDRESS_KIND, 6, MPI_INTEGER, MPI_SUM, window)
  call MPI_Win_fence(0, window)
  call MPI_Win_free(window)
  expected(1:6, 2) = fresh(2, :) + 100*peer - 1
  call check(all(b == expected), 'an accumulate')

  particles = [(particle(i, i*(rank + 1)), i=1, 5)]
  masses => particles%mass
  call MPI_Bcast(masses, 5_MPI_COUNT_KIND, MPI_DOUBLE_PRECISION, 1, MPI_COMM_WORLD)
  call check(all(nint(particles%mass) == 2*particles%id), 'a component, with a large count')

  call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
  call MPI_Send(a(1, :), 7, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, error)
  call MPI_Error_class(error, class)
  call check(class == MPI_ERR_BUFFER, 'a count beyond the section')
  call MPI_Finalize()
  if (rank == 0) print '(a)', 'right on 2'

contains
  subroutine start()
    b = -1
    expected = -1
  end subroutine

  subroutine check(holds, what)
    logical :: holds
    character(*) :: what
    if (.not. holds) error stop 'wrong about '//what
  end subroutine
end program
