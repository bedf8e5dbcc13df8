// Opening, describing and closing files, and their views and pointers.
#include "core/mpi/io/files.h"

#include <bit>

#include "core/collective/values.h"
#include "core/mpi/common/errors.h"
#include "core/mpi/common/hints.h"
#include "core/mpi/datatype/type_constructors.h"

namespace ingot::mpi {
namespace {

void CheckMode(int amode) {
  constexpr unsigned kAccess = MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY;
  const auto has = [&](int flags) { return (amode & flags) != 0; };
  Require(std::has_single_bit(amode & kAccess), MPI_ERR_AMODE,
          "amode needs just one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY");
  Require(!has(MPI_MODE_RDONLY) || !has(MPI_MODE_CREATE | MPI_MODE_EXCL), MPI_ERR_AMODE,
          "MPI_MODE_RDONLY cannot go with MPI_MODE_CREATE or MPI_MODE_EXCL");
  Require(!has(MPI_MODE_RDWR) || !has(MPI_MODE_SEQUENTIAL), MPI_ERR_AMODE,
          "MPI_MODE_RDWR cannot go with MPI_MODE_SEQUENTIAL");
}

// With no file yet, errors go to the handler of MPI_FILE_NULL.
template <class Step>
void WithNoFile(Step step) {
  try {
    step();
  } catch (const Error& error) {
    throw ErrorOn{error, {}, ErrorObject{.file = MPI_FILE_NULL}};
  }
}

void ChangeSize(MPI_File fh, MPI_Offset size, bool only_reserve) {
  File& file = SeekableFileOf(fh);
  CheckWritable(file);
  Require(size >= 0, MPI_ERR_ARG, "size is ", size, ", and must not be negative");
  file.Resize(size, only_reserve);
}

int64_t SeekPosition(const File& file, int64_t current, MPI_Offset offset, int whence) {
  Require(whence == MPI_SEEK_SET || whence == MPI_SEEK_CUR || whence == MPI_SEEK_END, MPI_ERR_ARG,
          "whence is ", whence, ", which is not an MPI_SEEK_ constant");
  const int64_t place = CheckedSum(offset, whence == MPI_SEEK_SET   ? 0
                                           : whence == MPI_SEEK_CUR ? current
                                                                    : file.End());
  Require(place >= 0, MPI_ERR_ARG, "the position would be ", place);
  return place;
}

// Returns the shared file pointer after every rank's earlier accesses. It is collective.
int64_t SyncedSharedPosition(File& file) { return file.AdvanceSharedInRankOrder(0); }

}  // namespace

void File_open(MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* fh) {
  WithNoFile([&] {
    Need(fh, "fh") = MPI_FILE_NULL;
    CheckMode(amode);
    Ref<File> file = Make<File>(IntraOf(comm), &Need(filename, "filename"), amode, HintsOf(info));
    KeepHints(info, {}, file->annotations.hints);
    file->annotations.errhandler = NullFileAnnotations().errhandler;
    *fh = NewHandle<MPI_File>(std::move(file));
  });
}

void File_close(MPI_File* fh) {
  File& file = FileOf(Need(fh, "fh"));
  Require(!file.split, MPI_ERR_OTHER, "a split collective is open; end it first");
  // The file is closed even on failure, and the error goes to the file's own handler.
  Failure failure = Failure::kNone;
  Attempt(failure, [&] { file.Close(); });
  if (failure != Failure::kNone)
    throw ErrorOn{Recall(failure), {}, ErrorObject{.file = std::exchange(*fh, MPI_FILE_NULL)}};
  file.Release();
  *fh = MPI_FILE_NULL;
}

void File_delete(const char* filename, MPI_Info info) {
  WithNoFile([&] {
    HintsOf(info);
    io::Storage::Delete(&Need(filename, "filename"));
  });
}

void File_set_size(MPI_File fh, MPI_Offset size) { ChangeSize(fh, size, false); }

void File_preallocate(MPI_File fh, MPI_Offset size) { ChangeSize(fh, size, true); }

void File_get_size(MPI_File fh, MPI_Offset* size) { Need(size, "size") = FileOf(fh).Size(); }

void File_get_group(MPI_File fh, MPI_Group* group) {
  Result(group, "group").Set(NewGroup(FileOf(fh).comm->group));
}

void File_get_amode(MPI_File fh, int* amode) { Need(amode, "amode") = FileOf(fh).mode; }

void File_set_info(MPI_File fh, MPI_Info info) {
  FileOf(fh).Agree([&] { return File::Change{HintsOf(info), std::nullopt}; });
  KeepHints(info, {}, FileOf(fh).annotations.hints);
}

void File_get_info(MPI_File fh, MPI_Info* info_used) {
  Result(info_used, "info_used").Set(NewUsedInfo(FileOf(fh).annotations.hints));
}

void File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                   const char* datarep, MPI_Info info) {
  File& file = FileOf(fh);
  if (disp == MPI_DISPLACEMENT_CURRENT && (file.mode & MPI_MODE_SEQUENTIAL) != 0)
    disp = file.view().OffsetOf(SyncedSharedPosition(file) * file.view().unit_bytes());
  const io::Representation* representation = nullptr;
  io::View view;
  file.Agree([&] {
    Require(disp >= 0, MPI_ERR_ARG, "disp is ", disp, ", and must not be negative");
    Require(TypeOf(etype, "etype").committed && TypeOf(filetype, "filetype").committed,
            MPI_ERR_TYPE, "etype or filetype is not committed; call MPI_Type_commit first");
    representation = RepresentationOf(&Need(datarep, "datarep"));
    view = {disp, *InFile(TypeOf(etype), representation),
            *InFile(TypeOf(filetype), representation)};
    return File::Change{HintsOf(info), 0};
  });
  file.etype = &TypeOf(etype);
  file.filetype = &TypeOf(filetype);
  file.datarep = datarep;
  file.SetView(view, representation);
}

void File_get_view(MPI_File fh, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype,
                   char* datarep) {
  const File& file = FileOf(fh);
  Need(disp, "disp") = file.view().displacement();
  CopyString(file.datarep, datarep, MPI_MAX_DATAREP_STRING, "datarep");
  Need(filetype, "filetype");
  Need(etype, "etype") = RetainHandle(*file.etype);
  *filetype = RetainHandle(*file.filetype);
}

void File_get_type_extent(MPI_File fh, MPI_Datatype datatype, AintOut extent) {
  extent.Set(InFile(TypeOf(datatype), RepresentationOf(FileOf(fh).datarep))->extent, "extent");
}

void File_seek(MPI_File fh, MPI_Offset offset, int whence) {
  File& file = SeekableFileOf(fh);
  file.Seek(SeekPosition(file, file.position(), offset, whence));
}

void File_seek_shared(MPI_File fh, MPI_Offset offset, int whence) {
  File& file = SeekableFileOf(fh);
  // Rank 0 finds a relative place, once no rank can still be moving the pointer or the file's end.
  const bool relative = whence == MPI_SEEK_CUR || whence == MPI_SEEK_END;
  if (relative) collective::Barrier(*file.comm);
  file.Agree([&] {
    if (relative && file.comm->rank != 0) return File::Change{{}, 0};
    return File::Change{{},
                        SeekPosition(file, relative ? file.AdvanceShared(0) : 0, offset, whence)};
  });
}

void File_get_position(MPI_File fh, MPI_Offset* offset) {
  Need(offset, "offset") = SeekableFileOf(fh).position();
}

void File_get_position_shared(MPI_File fh, MPI_Offset* offset) {
  Need(offset, "offset") = FileOf(fh).AdvanceShared(0);
}

void File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset* disp) {
  const io::View& view = FileOf(fh).view();
  Require(offset >= 0, MPI_ERR_ARG, "offset is ", offset, ", and must not be negative");
  Need(disp, "disp") = view.OffsetOf(CheckedProduct(offset, view.unit_bytes()));
}

void File_set_atomicity(MPI_File fh, int flag) { FileOf(fh).SetAtomic(flag != 0); }

void File_get_atomicity(MPI_File fh, int* flag) { Need(flag, "flag") = FileOf(fh).atomic(); }

void File_sync(MPI_File fh) { FileOf(fh).Sync(); }

}  // namespace ingot::mpi
