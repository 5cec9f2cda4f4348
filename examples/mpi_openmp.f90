! A domain shared out as WRF shares it: a patch with halos for each MPI rank, and tiles of it for OpenMP threads.
! The checksum of the answer is the same for any number of either.
!
!     mpifort -fopenmp $(pkg-config --variable=fortran_source wsm5) mpi_openmp.f90 $(pkg-config --libs wsm5)
!     mpirun -n 4 ./a.out
program mpi_openmp
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use mpi
  use wsm5
  implicit none
  integer, parameter :: ni = 53, nj = 38, nk = 30, halo = 3, tile_rows = 4, steps = 30
  real, allocatable, dimension(:, :, :) :: th, q, qc, qi, qr, qs, pii, den, p, delz
  real, allocatable, dimension(:, :) :: rain, rainncv, sr
  type(wsm5_handle) :: scheme
  type(wsm5_bounds) :: patch, tile
  integer :: rank, ranks, node, rank_in_node, threading, error, step, j
  integer(int64) :: checksum(1)
  real :: heaviest(1)

  call mpi_init_thread(MPI_THREAD_FUNNELED, threading, error)
  call mpi_comm_rank(MPI_COMM_WORLD, rank, error)
  call mpi_comm_size(MPI_COMM_WORLD, ranks, error)
  call mpi_comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, node, error)
  call mpi_comm_rank(node, rank_in_node, error)
  call choose_patch()
  call make_storm()

  ! One handle serves all the threads of a rank. The ranks of a node share out its GPUs.
  call check(wsm5_create_from_env(scheme, wsm5_options(rank=rank, device=rank_in_node)))
  do step = 1, steps
    !$omp parallel do private(tile) schedule(dynamic)
    do j = patch%jts, patch%jte, tile_rows
      tile = patch
      tile%jts = j
      tile%jte = min(j + tile_rows - 1, patch%jte)
      call check(wsm5_step(scheme, 60.0, tile, th, q, qc, qi, qr, qs, pii, den, p, delz, rain, rainncv, sr))
    end do
  end do
  call wsm5_destroy(scheme)

  checksum = checksum_of_patch()
  heaviest = maxval(rain)
  call mpi_allreduce(MPI_IN_PLACE, checksum, 1, MPI_INTEGER8, MPI_BXOR, MPI_COMM_WORLD, error)
  call mpi_allreduce(MPI_IN_PLACE, heaviest, 1, MPI_REAL, MPI_MAX, MPI_COMM_WORLD, error)
  if (rank == 0) print '(f0.2, " mm of rain at most, checksum ", z16.16)', heaviest, checksum
  call mpi_finalize(error)

contains

  subroutine choose_patch()
    integer :: grid(2), place(2), first(2), last(2)

    grid = 0
    call mpi_dims_create(ranks, 2, grid, error)
    place = [mod(rank, grid(1)), rank / grid(1)]
    first = place * [ni, nj] / grid + 1
    last = (place + 1) * [ni, nj] / grid
    patch = wsm5_bounds(first(1) - halo, last(1) + halo, first(2) - halo, last(2) + halo, 1, nk + 1, &
      first(1), last(1), first(2), last(2), 1, nk)
  end subroutine choose_patch

  ! Dry air around a moist core. The halos keep their zeros.
  subroutine make_storm()
    integer :: i, j, k

    allocate (th(patch%ims:patch%ime, patch%kms:patch%kme, patch%jms:patch%jme), source=0.0)
    allocate (q, qc, qi, qr, qs, pii, den, p, delz, source=th)
    allocate (rain(patch%ims:patch%ime, patch%jms:patch%jme), source=0.0)
    allocate (rainncv, sr, source=rain)
    do concurrent (j = patch%jts:patch%jte, k = 1:nk, i = patch%its:patch%ite)
      th(i, k, j) = 299 + k
      pii(i, k, j) = 1 - 0.011 * k
      p(i, k, j) = 1e5 * pii(i, k, j)**3 * sqrt(pii(i, k, j))
      den(i, k, j) = p(i, k, j) / (287 * th(i, k, j) * pii(i, k, j))
      delz(i, k, j) = 350
      q(i, k, j) = 0.02 * pii(i, k, j)**6 / (1 + 0.03 * ((i - 25)**2 + (j - 20)**2))
    end do
  end subroutine make_storm

  ! Every bit of the state, hashed column by column with its place in the domain.
  integer(int64) function checksum_of_patch() result(total)
    integer(int32) :: bits(6 * nk + 1)
    integer(int64) :: hash
    integer :: i, j, n

    total = 0
    do j = patch%jts, patch%jte
      do i = patch%its, patch%ite
        bits = transfer([th(i, :nk, j), q(i, :nk, j), qc(i, :nk, j), qi(i, :nk, j), qr(i, :nk, j), qs(i, :nk, j), &
          rain(i, j)], bits)
        hash = i + ni * j
        do n = 1, size(bits)
          hash = modulo(31 * hash + bits(n), 2_int64**56 - 5)
        end do
        total = ieor(total, hash)
      end do
    end do
  end function checksum_of_patch

  subroutine check(status)
    integer, intent(in) :: status
    integer :: ignored

    if (status == WSM5_OK) return
    if (.not. wsm5_stops_on_error(scheme)) return
    print '(a)', wsm5_last_error()
    call mpi_abort(MPI_COMM_WORLD, status, ignored)
  end subroutine check

end program mpi_openmp
