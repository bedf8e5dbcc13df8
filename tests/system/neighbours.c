/* usage: neighbours write|read PREFIX
 * The ranks write neighbouring bytes of the same pages, in a file for each way of writing. Each
 * then prints how many bytes it finds wrong. With "read" they only check the files. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define PIECE 37
#define PIECES 300 /* They end within the third page. */
#define BYTES (PIECE * PIECES)

static int rank, size;
static unsigned char wanted[BYTES], found[BYTES];

static MPI_File Open(const char* prefix, const char* way, int mode) {
  char text[MPI_MAX_ERROR_STRING];
  snprintf(text, sizeof text, "%s-%s", prefix, way);
  MPI_File file;
  const int code = MPI_File_open(WORLD, text, mode, MPI_INFO_NULL, &file);
  if (code != MPI_SUCCESS) {
    int kind, length;
    MPI_Error_class(code, &kind);
    MPI_Error_string(code, text, &length);
    printf("refused with %s: %s\n", kind == MPI_ERR_IO ? "MPI_ERR_IO" : "another class", text);
    exit(MPI_Finalize());
  }
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  return file;
}

/* What the standard asks for between one rank's write and another's read. */
static void Settle(MPI_File file) {
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_sync(file);
}

static void Check(MPI_File file, const char* way) {
  memset(found, 0, BYTES);
  MPI_File_read_at(file, 0, found, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
  int wrong = 0;
  for (int at = 0; at < BYTES; ++at) wrong += found[at] != wanted[at];
  printf("%s: %d wrong\n", way, wrong);
}

static void WriteThroughView(MPI_File file, int collective) {
  MPI_Datatype mine;
  MPI_Type_vector(PIECES / size, PIECE, PIECE * size, MPI_BYTE, &mine);
  MPI_Type_commit(&mine);
  MPI_File_set_view(file, rank * PIECE, MPI_BYTE, mine, "native", MPI_INFO_NULL);
  (collective ? MPI_File_write_all : MPI_File_write)(file, wanted + rank * PIECE, 1, mine,
                                                     MPI_STATUS_IGNORE);
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  MPI_Type_free(&mine);
}

static void Write(MPI_File file, const char* way) {
  if (strcmp(way, "growing") != 0) {
    /* A client that has a page in its cache writes all of it back, stale bytes too. */
    memset(found, 0, BYTES);
    if (rank == 0) MPI_File_write_at(file, 0, found, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    Settle(file);
    MPI_File_read_at(file, 0, found, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    Settle(file);
  }
  if (strcmp(way, "contiguous") == 0) {
    for (int at = rank * PIECE; at < BYTES; at += size * PIECE)
      MPI_File_write_at(file, at, wanted + at, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
  } else {
    WriteThroughView(file, strcmp(way, "collective") == 0);
  }
  Settle(file);
}

/* The ranks take turns to lengthen a file whose size all have just asked for. */
static void CheckSizes(MPI_File file) {
  int wrong = 0;
  for (int turn = 0; turn < 2 * size; ++turn) {
    if (turn % size == rank)
      MPI_File_write_at(file, turn * PIECE, wanted, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
    Settle(file);
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    wrong += bytes != (turn + 1) * PIECE;
    Settle(file);
  }
  printf("sizes: %d wrong\n", wrong);
}

static void PrintFileSystem(MPI_File file) {
  MPI_Info info;
  char value[32] = "unknown";
  int length = sizeof value, present;
  MPI_File_get_info(file, &info);
  MPI_Info_get_string(info, "file_system", &length, value, &present);
  MPI_Info_free(&info);
  printf("file_system: %s\n", value);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  if (argc != 3 || PIECES % size != 0) MPI_Abort(WORLD, 2);
  const int writing = strcmp(argv[1], "write") == 0;
  const int mode = writing ? MPI_MODE_RDWR | MPI_MODE_CREATE : MPI_MODE_RDONLY;
  for (int at = 0; at < BYTES; ++at) wanted[at] = 1 + at % 251;

  const char* ways[] = {"contiguous", "strided", "collective", "growing"};
  for (size_t i = 0; i < sizeof ways / sizeof *ways; ++i) {
    MPI_File file = Open(argv[2], ways[i], mode);
    if (writing) Write(file, ways[i]);
    Check(file, ways[i]);
    MPI_File_close(&file);
  }
  if (writing) {
    MPI_File file = Open(argv[2], "sizes", mode);
    CheckSizes(file);
    PrintFileSystem(file);
    MPI_File_close(&file);
  }
  return MPI_Finalize();
}
