from tagaura.core.data_directory import open_atomic_writer, write_atomically


def test_atomic_write_deletes_only_the_temporary_files_of_dead_writers(tmp_path):
    (tmp_path / ".new-orphan.tagaura").write_text("a password")
    (tmp_path / ".new-notes").write_text("the user's own file")
    with open_atomic_writer(tmp_path / "first") as file:
        file.write(b"1")
        file.flush()
        write_atomically(tmp_path / "second", b"2")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".new-notes", "first", "second"]
