// A file's life: a few rounds of access, after which it is read back without MPI.
#include <algorithm>
#include <cstdio>

#include "tests/random/program.h"

namespace random_programs {
namespace {

void SetView(MPI_File file, size_t first_word, MPI_Datatype layout = MPI_UINT32_T) {
  MPI_File_set_view(file, static_cast<MPI_Offset>(first_word * 4), MPI_UINT32_T, layout, "native",
                    MPI_INFO_NULL);
}

// Makes everyone's writes visible to everyone. In atomic mode, ordering the calls is enough.
void Settle(const Team& team, MPI_File file) {
  int atomic;
  MPI_File_get_atomicity(file, &atomic);
  if (!atomic) MPI_File_sync(file);
  MPI_Barrier(team.comm);
  if (!atomic) MPI_File_sync(file);
}

Data ReadWords(MPI_File file, size_t first, size_t count) {
  Data words(count);
  MPI_File_read_at(file, static_cast<MPI_Offset>(first), words.data(), static_cast<int>(count),
                   MPI_UINT32_T, MPI_STATUS_IGNORE);
  return words;
}

// Lengthens the file with known words, so that the holes of a view have values to keep.
void Extend(const Team& team, MPI_File file, Data& contents, size_t words) {
  if (words <= contents.size()) return;
  const Data added = MakeData(words, static_cast<int>(words - contents.size()));
  SetView(file, contents.size());
  if (team.rank == 0) {
    MPI_File_write(file, added.data(), static_cast<int>(added.size()), MPI_UINT32_T,
                   MPI_STATUS_IGNORE);
  }
  contents.insert(contents.end(), added.begin(), added.end());
  Settle(team, file);
}

}  // namespace

void Program::Files(Team& team) {
  Begin("file");
  const std::string path = job_.file_prefix + std::to_string(Hash(common_.Next(), team.members[0]));
  MPI_File file;
  MPI_File_open(team.comm, path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  const bool atomic = common_.OneIn(2);
  MPI_File_set_atomicity(file, atomic);
  Data contents;
  for (int rounds = common_.Between(1, 3); rounds > 0; --rounds) {
    const int lot = common_.Below(6);
    if (lot < 2) {
      Records(team, file, contents);
    } else if (lot == 2 && atomic) {
      Overlap(team, file, contents);
    } else {
      Views(team, file, contents);
    }
    Settle(team, file);
  }
  MPI_File_close(&file);
  MPI_Barrier(team.comm);
  if (team.rank != 0) return;
  Data found(contents.size() + 1);
  std::FILE* stream = std::fopen(path.c_str(), "rb");
  Require(stream != nullptr, "the file to exist");
  found.resize(std::fread(found.data(), 4, found.size(), stream));
  std::fclose(stream);
  Require(found == contents, "the model's contents in the file");
  MPI_File_delete(path.c_str(), MPI_INFO_NULL);
}

// Writes or reads at an offset in the view, by any call that can.
void Program::Transfer(Team& team, MPI_File file, bool write, int offset, Buffer& buffer) {
  const int form = common_.Below(10);
  const auto pointed = [&](auto writer, auto reader, auto... result) {
    MPI_File_seek(file, offset, MPI_SEEK_SET);
    if (write) writer(file, buffer.data(), buffer.count, buffer.type.handle(), result...);
    if (!write) reader(file, buffer.data(), buffer.count, buffer.type.handle(), result...);
  };
  const auto placed = [&](auto writer, auto reader, auto... result) {
    if (write) writer(file, offset, buffer.data(), buffer.count, buffer.type.handle(), result...);
    if (!write) reader(file, offset, buffer.data(), buffer.count, buffer.type.handle(), result...);
  };
  MPI_Status status;
  MPI_Request request;
  Pause();
  if (form == 0) pointed(MPI_File_write, MPI_File_read, &status);
  if (form == 1) pointed(MPI_File_write_all, MPI_File_read_all, &status);
  if (form == 2) placed(MPI_File_write_at, MPI_File_read_at, &status);
  if (form == 3) placed(MPI_File_write_at_all, MPI_File_read_at_all, &status);
  if (form == 4) pointed(MPI_File_iwrite, MPI_File_iread, &request);
  if (form == 5) pointed(MPI_File_iwrite_all, MPI_File_iread_all, &request);
  if (form == 6) placed(MPI_File_iwrite_at, MPI_File_iread_at, &request);
  if (form == 7) placed(MPI_File_iwrite_at_all, MPI_File_iread_at_all, &request);
  if (form == 8) pointed(MPI_File_write_all_begin, MPI_File_read_all_begin);
  if (form == 9) placed(MPI_File_write_at_all_begin, MPI_File_read_at_all_begin);
  if (form >= 4 && form < 8) {
    if (own_.OneIn(2)) buffer.type.Free();
    Interlude(team);
    MPI_Wait(&request, &status);
  } else if (form >= 8 && write) {
    (form == 8 ? MPI_File_write_all_end : MPI_File_write_at_all_end)(file, buffer.data(), &status);
  } else if (form >= 8) {
    (form == 8 ? MPI_File_read_all_end : MPI_File_read_at_all_end)(file, buffer.data(), &status);
  }
  buffer.Check();
}

// The members' views interleave. Each writes through its own, and reads through another's.
void Program::Views(Team& team, MPI_File file, Data& contents) {
  Begin("file views");
  const int tile_size = common_.Between(1, 200), longest = Elements(4, team.size());
  const Type tile = Type::Derive(common_, 4, tile_size, /*ascending=*/true);
  const Type view = tile.Resized(tile.extent * team.size());
  const int base = common_.Below(100), offset = common_.Below(2 * tile_size);
  const int reader = (team.rank + common_.Below(team.size())) % team.size();
  const uint64_t key = common_.Next();
  Extend(team, file, contents, base + ((offset + longest) / tile_size + 1) * view.extent);
  const auto word = [&](int rank, int i) -> uint32_t& {
    return contents[base + rank * tile.extent + view.Offset(offset + i)];
  };
  BufferPtr source;
  for (int rank = 0; rank < team.size(); ++rank) {
    const int length = common_.OneIn(3) ? common_.Between(0, longest) : longest;
    const Data values = MakeData(key + rank, length);
    for (int i = 0; i < length; ++i) word(rank, i) = values[i];
    if (rank != team.rank) continue;
    source = MakeBuffer(own_, 4, length);
    source->Write(values);
  }
  SetView(file, base + team.rank * tile.extent, view.handle());
  Transfer(team, file, /*write=*/true, offset, *source);
  Settle(team, file);
  Data expected(longest);
  for (int i = 0; i < longest; ++i) expected[i] = word(reader, i);
  const BufferPtr sink = MakeBuffer(own_, 4, longest);
  sink->Expect(expected);
  SetView(file, base + reader * tile.extent, view.handle());
  Transfer(team, file, /*write=*/false, offset, *sink);
}

// Appends records through a pointer that ranks or threads share. Each must land whole, and once.
void Program::Records(const Team& team, MPI_File file, Data& contents) {
  enum Kind { kOrdered, kShared, kSharedImmediate, kOwnPointer };
  Begin("file pointers");
  const int kind = common_.Below(4), length = common_.Between(1, 1500);
  const int threads = job_.threads && position.lane == 0 && kind != kOrdered ? 3 : 1;
  const int each = kind == kOrdered ? 1 : common_.Between(1, 4), per_rank = threads * each;
  const uint64_t key = common_.Next();
  const size_t end = contents.size();
  SetView(file, end + (kind == kOwnPointer ? team.rank * per_rank * length : 0));
  const auto append = [&](int thread) {
    for (int i = 0; i < each; ++i) {
      const Data record = MakeData(key + team.rank * per_rank + thread * each + i, length);
      const auto call = [&](auto function, auto* result) {
        function(file, record.data(), length, MPI_UINT32_T, result);
      };
      MPI_Status status;
      MPI_Request request = MPI_REQUEST_NULL;
      if (kind == kOrdered) call(MPI_File_write_ordered, &status);
      if (kind == kShared) call(MPI_File_write_shared, &status);
      if (kind == kSharedImmediate) call(MPI_File_iwrite_shared, &request);
      if (kind == kOwnPointer) call(MPI_File_write, &status);
      MPI_Wait(&request, &status);
    }
  };
  Pause();
  if (threads > 1) {
    InThreads(threads, append);
  } else {
    append(0);
  }
  Settle(team, file);
  SetView(file, end);
  std::vector<Data> expected, found;
  for (int i = 0; i < team.size() * per_rank; ++i) {
    expected.push_back(MakeData(key + i, length));
    found.push_back(ReadWords(file, i * length, length));
    contents.insert(contents.end(), found.back().begin(), found.back().end());
  }
  Require(kind == kOrdered ? found == expected : std::ranges::is_permutation(found, expected),
          "every record in the file once");
  Data record(length);
  MPI_File_read_ordered(file, record.data(), length, MPI_UINT32_T, MPI_STATUS_IGNORE);
  Require(record == found[team.rank], "ordered reads to follow the ranks");
}

// In atomic mode, everyone writes the same scattered words. One member's write must survive whole.
void Program::Overlap(const Team& team, MPI_File file, Data& contents) {
  Begin("atomic writes");
  const int length = common_.Between(1, 500);
  const Type view = Type::Derive(common_, 4, length, /*ascending=*/true);
  const uint64_t key = common_.Next();
  Extend(team, file, contents, view.extent);
  SetView(file, 0, view.handle());
  const auto read_whole = [&] {
    Data found = ReadWords(file, 0, length);
    int matches = 0;
    for (int rank = 0; rank < team.size(); ++rank) matches += found == MakeData(key + rank, length);
    Require(matches > 0, "one member's write, whole");
    return found;
  };
  Pause();
  MPI_File_write_at(file, 0, MakeData(key + team.rank, length).data(), length, MPI_UINT32_T,
                    MPI_STATUS_IGNORE);
  read_whole();
  Settle(team, file);
  const Data last = read_whole();
  for (int i = 0; i < length; ++i) contents[view.Offset(i)] = last[i];
}

}  // namespace random_programs
