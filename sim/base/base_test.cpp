#include <gtest/gtest.h>

#include <filesystem>

#include "sim/base/files.h"
#include "sim/base/small_vector.h"
#include "sim/base/text.h"
#include "sim/base/unique_names.h"

namespace fakenpu {
namespace {

TEST(SmallVector, KeepsItsItemsWhenItOutgrowsTheInlineSpace) {
  using Ints = SmallVector<int, 2>;
  Ints items{1, 2};
  items.push_back(items[0]);
  items.insert(items.begin() + 1, 7);
  const Ints copy = items;
  Ints moved = std::move(items);
  moved.erase(moved.begin());
  EXPECT_EQ(copy, (Ints{1, 7, 2, 1}));
  EXPECT_EQ(moved, (Ints{7, 2, 1}));
  moved = Ints{5};
  EXPECT_EQ(moved, Ints{5});
}

TEST(Text, ControlCharactersBecomeEscapes) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b é"), "a\\x1b[2J\\x0a\\u009b é");
  EXPECT_EQ(printable_lines("a\n\rb"), "a\n\\x0db");
}

TEST(Text, SuggestsOnlyNearWords) {
  const std::string_view known[] = {"max_dim", "max_rank", "faults"};
  EXPECT_EQ(did_you_mean("max_dims", known), " (did you mean \"max_dim\"?)");
  EXPECT_EQ(did_you_mean("temperature", known), "");
}

TEST(UniqueNames, NumberWhatIsTakenAndPassOverWhatIsReserved) {
  UniqueNames names;
  names.reserve("a_3");
  EXPECT_EQ(names.take("a"), "a");
  EXPECT_EQ(names.take("a"), "a_2");
  EXPECT_EQ(names.take("a"), "a_4");
  EXPECT_EQ(names.take("a_2"), "a_2_2");
}

TEST(Files, APrivateFileStaysPrivateWhenItIsReplaced) {
  using std::filesystem::perms;
  const std::string path = testing::TempDir() + "fakenpu private file test";
  ASSERT_TRUE(write_file(path, "old"));
  permissions(std::filesystem::path(path), perms::owner_read | perms::owner_write);
  ASSERT_TRUE(write_file(path, "new"));
  EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write);
  std::filesystem::remove(path);
}

TEST(Files, WritesIntoNewFoldersAndRefusesWhatIsTooLarge) {
  const std::string folder = testing::TempDir() + "fakenpu files test";
  const std::string path = folder + "/new/a.txt";
  ASSERT_TRUE(write_file(path, "hello"));
  EXPECT_EQ(read_file(path, 5), "hello");
  EXPECT_EQ(read_file(path, 4).error().status, Status::limit_exceeded);
  EXPECT_EQ(read_file("/dev/zero", 100).error().status, Status::limit_exceeded);
  EXPECT_EQ(read_file(folder, 100).error().status, Status::invalid_input);
  EXPECT_EQ(write_file("/dev/full", "x").error().message, "/dev/full: cannot write: No space left on device");
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace fakenpu
