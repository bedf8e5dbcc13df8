/* usage: file_writer WAY INTS SPACING [HINT=VALUE...]
 * The ranks write interleaved ints to out.data, SPACING apart, and read them back. Rank 0 prints
 * the hints in use. WAY is alone, atomic, together or immediate; or read, to write nothing. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
  int rank, size, keys, wrong = 0;
  const char* way = argv[1];
  const int count = atoi(argv[2]), spacing = atoi(argv[3]), reads = strcmp(way, "read") == 0;
  MPI_Info info;
  MPI_File file;
  MPI_Datatype gapped;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Info_create(&info);
  for (int i = 4; i < argc; ++i) {
    const char* key = strsep(&argv[i], "=");
    MPI_Info_set(info, key, argv[i]);
  }
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, "out.data",
                reads ? MPI_MODE_RDONLY : MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
  MPI_Type_create_resized(MPI_INT, 0, 4L * size * spacing, &gapped);
  MPI_Type_commit(&gapped);
  MPI_File_set_view(file, 4L * rank * spacing, MPI_INT, gapped, "native", MPI_INFO_NULL);

  int* ints = calloc(count, sizeof(int));
  for (int i = 0; i < count; ++i) ints[i] = i * size + rank;
  if (strcmp(way, "atomic") == 0) MPI_File_set_atomicity(file, 1);
  if (strcmp(way, "together") == 0) {
    MPI_File_write_all(file, ints, count, MPI_INT, MPI_STATUS_IGNORE);
  } else if (strcmp(way, "immediate") == 0) {
    MPI_File_iwrite_all(file, ints, count, MPI_INT, &request);
  } else if (!reads) {
    MPI_File_write(file, ints, count, MPI_INT, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Offset bytes;
  MPI_File_get_size(file, &bytes);
  wrong = bytes != 4L * spacing * (count * size - 1) + 4;
  memset(ints, -1, count * sizeof(int));
  MPI_File_read_at(file, 0, ints, count, MPI_INT, MPI_STATUS_IGNORE);
  for (int i = 0; i < count; ++i) wrong |= ints[i] != i * size + rank;

  MPI_File_get_info(file, &info);
  MPI_Info_get_nkeys(info, &keys);
  for (int i = 0; i < keys && rank == 0; ++i) {
    char key[MPI_MAX_INFO_KEY], value[64];
    int length = sizeof value, found;
    MPI_Info_get_nthkey(info, i, key);
    MPI_Info_get_string(info, key, &length, value, &found);
    printf("%s=%s\n", key, value);
  }
  MPI_File_close(&file);
  MPI_Finalize();
  return wrong;
}
