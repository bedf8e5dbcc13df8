#include "role.h"

int rank;
int size;
char** arguments;

static struct Role {
  const char* name;
  void (*play)(void);
  int level;
} roles[256];
static size_t offered;
static const char* detail = "";

void Offer(const char* name, void (*play)(void), int level) {
  CHECK(offered < sizeof roles / sizeof *roles);
  roles[offered++] = (struct Role){name, play, level};
}

void Check(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "rank %d: %s:%d: not so: %s\n", rank, file, line, text);
  _exit(1);
}

bool Given(const char* word) {
  for (const char* at = strstr(detail, word); at != NULL; at = strstr(at + 1, word)) {
    const char after = at[strlen(word)];
    if ((at == detail || at[-1] == ',') && (after == ',' || after == '\0')) return true;
  }
  return false;
}

void Tell(const char* news, int number) {
  char path[64];
  snprintf(path, sizeof path, "%s-%d", news, number);
  FILE* file = fopen(path, "w");
  CHECK(file != NULL && fclose(file) == 0);
}

bool Told(const char* news, int number) {
  char path[64];
  snprintf(path, sizeof path, "%s-%d", news, number);
  return access(path, F_OK) == 0;
}

void AwaitOutsideMpi(const char* news, int number) {
  /* The limit ends a rank whose launcher was killed at a test's timeout. */
  for (int naps = 0; !Told(news, number); usleep(5000)) CHECK(++naps < 20000);
}

void ReturnErrors(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

MPI_Group Ranks(int first, int last) {
  MPI_Group group;
  MPI_Comm_group(WORLD, &group);
  MPI_Group_range_incl(group, 1, (int[][3]){{first, last, 1}}, &group);
  return group;
}

const char* TakeHint(MPI_Info info, const char* key) {
  static char value[MPI_MAX_INFO_VAL];
  int length = sizeof value;
  int found;
  MPI_Info_get_string(info, key, &length, value, &found);
  MPI_Info_free(&info);
  return found ? value : "";
}

int SpawnSelf(int ranks, MPI_Info info, MPI_Comm parents, MPI_Comm* children) {
  return MPI_Comm_spawn(arguments[0], arguments + 1, ranks, info, 0, parents, children,
                        MPI_ERRCODES_IGNORE);
}

int ClassOf(int code) {
  MPI_Error_class(code, &code);
  return code;
}

int NumberIn(const char* variable) {
  const char* text = getenv(variable);
  return text != NULL ? (int)strtol(text, NULL, 10) : -1;
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  arguments = argv;
  if (argc > 2) detail = argv[2];
  const struct Role* role = roles;
  while (role < roles + offered && strcmp(role->name, argv[1]) != 0) ++role;
  CHECK(role < roles + offered);
  /* From the launcher, as some roles never ask MPI. */
  rank = NumberIn(getenv("PMIX_RANK") != NULL ? "PMIX_RANK" : "PMI_RANK");
  size = NumberIn(getenv("PMIX_RANK") != NULL ? "SLURM_STEP_NUM_TASKS" : "PMI_SIZE");
  int provided;
  if (role->level != kNoInit) MPI_Init_thread(&argc, &argv, role->level, &provided);
  role->play();
  return role->level != kNoInit ? MPI_Finalize() : 0;
}
