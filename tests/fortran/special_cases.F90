! What Fortran does differently from C, in whichever binding is named: -DINCLUDE_FILE, -DMODULE or
! -DF08. It needs two ranks or more, and c_side.c. It keeps to MPI 3.1, for other MPIs' headers.
#if defined(F08)
#define HANDLE(kind) TYPE(kind)
#define STATUS(name) TYPE(MPI_Status) :: name
#define STATUSES(name, n) TYPE(MPI_Status) :: name(n)
#define FIELD(status, field) status%field
#define FIELD_OF(statuses, i, field) statuses(i)%field
#define NUMBER(handle) handle%MPI_VAL
#else
#define HANDLE(kind) INTEGER
#define STATUS(name) INTEGER :: name(MPI_STATUS_SIZE)
#define STATUSES(name, n) INTEGER :: name(MPI_STATUS_SIZE, n)
#define FIELD(status, field) status(field)
#define FIELD_OF(statuses, i, field) statuses(field, i)
#define NUMBER(handle) handle
#endif

module cases
  use, intrinsic :: iso_c_binding
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(INCLUDE_FILE)
  include 'mpif.h'
#endif
  integer :: rank, ranks, e, deleted = 0, handled = 0
  ! As they are not local, the compiler expects any call to change them.
  integer :: values(2), got(2)
  integer, parameter :: aint = MPI_ADDRESS_KIND

contains
  subroutine check(holds, what)
    logical :: holds
    character(*) :: what
    if (holds) return
    print '(a, i0, 2a)', 'rank ', rank, ' is wrong about ', what
    flush (6)
    call MPI_Abort(MPI_COMM_WORLD, 1, e)
  end subroutine

  subroutine sentinels()
    integer(aint) :: address(1)
    HANDLE(MPI_Datatype) :: absolute
    HANDLE(MPI_Comm) :: graph
    integer :: sources, targets
    logical :: weighted
    values = [rank, 1]
    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    call check(e == MPI_SUCCESS .and. all(values == [ranks*(ranks - 1)/2, ranks]), 'MPI_IN_PLACE')

    values = rank + 5
    call MPI_Get_address(values, address(1), e)
    call MPI_Type_create_hindexed(1, [2], address, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, e)
    call MPI_Type_free(absolute, e)
    call check(all(values == 6) .and. absolute == MPI_DATATYPE_NULL, 'MPI_BOTTOM')

    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [rank], MPI_UNWEIGHTED, 1, [rank], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, sources, targets, weighted, e)
    call check(sources == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(graph, e)
  end subroutine

  subroutine strings()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(12) :: text
    HANDLE(MPI_Info) :: info
    integer :: length
    logical :: found
    name = repeat('x', len(name))
    call MPI_Comm_set_name(MPI_COMM_SELF, 'own name   ', e)
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, e)
    call check(name == 'own name' .and. length == 8, 'a name')
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' the value  ', e)
    text = repeat('x', len(text))
    call MPI_Info_get(info, 'key', len(text), text, found, e)
    call check(found .and. text == 'the value', 'an info value')
    call MPI_Info_get(info, 'other', len(text), text, found, e)
    call check(.not. found .and. text == 'the value', 'a missing key')
    call MPI_Info_free(info, e)
  end subroutine

  subroutine logicals()
    HANDLE(MPI_Comm) :: grid
    integer :: sizes(2), place(2), below, above
    logical :: periodic(2), all_of(2)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.false., .true.], .false., grid, e)
    call MPI_Cart_get(grid, 2, sizes, periodic, place, e)
    call check(all(periodic .eqv. [.false., .true.]) .and. place(1) == rank, 'periods')
    call MPI_Cart_shift(grid, 0, 1, below, above, e)
    call check((below == MPI_PROC_NULL) .eqv. (rank == 0), 'MPI_PROC_NULL')
    call MPI_Comm_free(grid, e)
    call MPI_Allreduce([.true., rank == 0], all_of, 2, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, e)
    call check(all(all_of .eqv. [.true., .false.]), 'MPI_LAND')
  end subroutine

  subroutine indices_and_statuses()
    HANDLE(MPI_Request) :: requests(3)
    STATUS(status)
    STATUSES(statuses, 3)
    integer :: which, some(3), count
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 2, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, requests(2), e)
    call MPI_Send([7, 8], 2, MPI_INTEGER, 0, 41, MPI_COMM_SELF, e)
    call MPI_Waitany(3, requests, which, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    call check(which == 2 .and. count == 2 .and. all(got == [7, 8]), 'MPI_Waitany')
    call check(FIELD(status, MPI_TAG) == 41 .and. FIELD(status, MPI_SOURCE) == 0, 'a status')
    call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE, e)
    call check(which == MPI_UNDEFINED, 'no index')
    call MPI_Irecv(got, 2, MPI_INTEGER, 0, 42, MPI_COMM_SELF, requests(3), e)
    call MPI_Send([9], 1, MPI_INTEGER, 0, 42, MPI_COMM_SELF, e)
    call MPI_Waitsome(3, requests, count, some, statuses, e)
    call check(count == 1 .and. some(1) == 3 .and. FIELD_OF(statuses, 1, MPI_TAG) == 42, 'MPI_Waitsome')
    call check(requests(3) == MPI_REQUEST_NULL, 'a finished request')
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, e)
  end subroutine

  subroutine reductions()
    complex(kind(0d0)) :: total
    double precision :: pair(2)
    integer(8) :: wide
    real :: least
    call MPI_Allreduce(cmplx(1, rank, kind(0d0)), total, 1, MPI_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD, e)
    call check(nint(real(total)) == ranks .and. nint(aimag(total)) == ranks*(ranks - 1)/2, 'complex')
    call MPI_Allreduce([-dble(rank), dble(rank)], pair, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD, e)
    call check(nint(pair(2)) == ranks - 1, 'MPI_MINLOC')
    call MPI_Allreduce(2_8**40, wide, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD, e)
    call MPI_Allreduce(rank - 0.5, least, 1, MPI_REAL, MPI_MIN, MPI_COMM_WORLD, e)
    call check(wide == ranks*2_8**40 .and. nint(2*least) == -1, 'sized types')
#ifndef INCLUDE_FILE
    block
      integer :: bytes(2)
      call MPI_Sizeof(total, bytes(1), e)
      call MPI_Sizeof(pair, bytes(2), e)
      call check(all(bytes == [16, 8]), 'MPI_Sizeof')
    end block
#endif
  end subroutine

  ! Appends digits, so it shows the order of the ranks.
#ifdef F08
  subroutine append(in_address, inout_address, length, datatype)
    type(c_ptr), value :: in_address, inout_address
    integer, pointer :: in(:), inout(:)
#else
  subroutine append(in, inout, length, datatype)
    integer :: in(length), inout(length)
#endif
    integer :: length
    HANDLE(MPI_Datatype) :: datatype
#ifdef F08
    call c_f_pointer(in_address, in, [length])
    call c_f_pointer(inout_address, inout, [length])
#endif
    call check(datatype == MPI_INTEGER, 'the datatype of an operation')
    inout = in*10**(1 + int(log10(real(inout)))) + inout
  end subroutine

  subroutine copy_attribute(comm, key, extra, old, new, keep, error)
    HANDLE(MPI_Comm) :: comm
    integer :: key, error
    integer(aint) :: extra, old, new
    logical :: keep
    new = old + extra
    keep = comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID
    error = MPI_SUCCESS
  end subroutine

  subroutine delete_attribute(comm, key, value, extra, error)
    HANDLE(MPI_Comm) :: comm
    integer :: key, error
    integer(aint) :: value, extra
    if (comm /= MPI_COMM_NULL .and. key /= MPI_KEYVAL_INVALID) deleted = int(value - 2_aint**40 + extra)
    error = MPI_SUCCESS
  end subroutine

  subroutine handler(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code, ignored
    if (comm /= MPI_COMM_WORLD) call MPI_Error_class(code, handled, ignored)
  end subroutine

  subroutine query_request(extra, status, error)
    integer(aint) :: extra
    STATUS(status)
    integer :: error
    FIELD(status, MPI_TAG) = int(extra)
    call MPI_Status_set_cancelled(status, .false., error)
    call MPI_Status_set_elements(status, MPI_INTEGER, 3, error)
  end subroutine

  subroutine free_request(extra, error)
    integer(aint) :: extra
    integer :: error
    extra = extra + 1
    error = MPI_SUCCESS
  end subroutine

  subroutine cancel_request(extra, complete, error)
    integer(aint) :: extra
    logical :: complete
    integer :: error
    error = merge(MPI_SUCCESS, int(extra), complete)
  end subroutine

  subroutine callbacks()
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Comm) :: copy
    HANDLE(MPI_Errhandler) :: errhandler
    HANDLE(MPI_Request) :: request
    STATUS(status)
    integer :: digits, key, count, i
    integer(aint) :: value
    integer(aint), save, target :: step = 3, tag = 17
    logical :: found
    call MPI_Op_create(append, .false., op, e)
    call MPI_Scan(rank + 1, digits, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call check(digits == sum([((i + 1)*10**(rank - i), i=0, rank)]), 'an operation')
    call MPI_Op_free(op, e)

    call MPI_Comm_create_keyval(copy_attribute, delete_attribute, key, step, e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 2_aint**40, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)
    call MPI_Comm_get_attr(copy, key, value, found, e)
    call check(found .and. value == 2_aint**40 + 3, 'a copied attribute')

    call MPI_Comm_create_errhandler(handler, errhandler, e)
    call MPI_Comm_set_errhandler(copy, errhandler, e)
    call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, copy, e)
    call check(e /= MPI_SUCCESS .and. handled == MPI_ERR_RANK, 'an error handler')
    call MPI_Comm_free(copy, e)
    call check(deleted == 6, 'a deleted attribute')

    call MPI_Grequest_start(query_request, free_request, cancel_request, tag, request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    call check(count == 3 .and. FIELD(status, MPI_TAG) == 17 .and. tag == 18, 'a generalised request')
  end subroutine

#ifdef INCLUDE_FILE
  subroutine removed_routines()
    integer :: row(6), first, last, strided, scattered, both, bounds(3)
    call MPI_Address(row(1), first, e)
    call MPI_Address(row(6), last, e)
    call MPI_Type_hvector(2, 1, last - first, MPI_INTEGER, strided, e)
    call MPI_Type_hindexed(2, [1, 1], [8, -4], MPI_INTEGER, scattered, e)
    call MPI_Type_struct(2, [1, 1], [100, 0], [strided, scattered], both, e)
    call MPI_Type_lb(both, bounds(1), e)
    call MPI_Type_ub(both, bounds(2), e)
    call MPI_Type_extent(both, bounds(3), e)
    call check(all(bounds == [-4, 124, 128]), 'the routines of MPI-1')
  end subroutine
#endif

  subroutine shared_with_c()
    interface
      integer(c_int) function from_c(comm, key) bind(c, name='ReadFromC')
        import
        integer(c_int), value :: comm, key
      end function
    end interface
    HANDLE(MPI_Comm) :: half
    integer :: key, own
    integer(aint) :: value
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
    call check(found .and. value >= 32767 .and. value <= huge(0), 'MPI_TAG_UB')
    call MPI_Comm_split(MPI_COMM_WORLD, mod(rank, 2), 0, half, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, 0_aint, e)
    call MPI_Comm_set_attr(half, key, 500_aint, e)
    call check(from_c(NUMBER(half), key) == 500 + rank/2, 'what C reads')
    call MPI_Comm_get_attr(half, key, value, found, e)
    call check(found .and. value == 4096, 'what C wrote')
    call PMPI_Comm_rank(half, own, e)
    call check(own == rank/2 .and. MPI_Wtick() > 0, 'PMPI')
    call MPI_Comm_free(half, e)
  end subroutine
end module

program special_cases
  use cases
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call sentinels()
  call strings()
  call logicals()
  call indices_and_statuses()
  call reductions()
  call callbacks()
  call shared_with_c()
#ifdef INCLUDE_FILE
  call removed_routines()
#endif
  call MPI_Finalize(e)
  if (rank == 0) print '(a, i0)', 'right on ', ranks
end program
