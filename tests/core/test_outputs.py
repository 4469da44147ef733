import errno

import pytest

from luxpano.core.errors import InputError
from luxpano.core.files import atomic_file, write_text
from luxpano.core.outputs import check_outputs, write_together


def test_outputs_that_cannot_be_made_are_refused_before_the_work(tmp_path):
    (tmp_path / "file").write_text("kept")
    check_outputs([tmp_path / "new" / "a.exr", None], [tmp_path / "file"])
    with pytest.raises(InputError, match="two outputs"):
        check_outputs([tmp_path / "a.exr", tmp_path / "new" / ".." / "a.exr"])
    with pytest.raises(InputError, match="where a folder is needed"):
        check_outputs([tmp_path / "file" / "deeper" / "a.exr"])


def test_a_full_disk_leaves_none_of_the_outputs_and_names_the_one_that_failed(tmp_path):
    def fill_the_disk(path):
        with atomic_file(path):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(InputError, match=r"second\.txt: cannot be written \(No space"):
        write_together(
            (tmp_path / "first.txt", lambda path: write_text(path, "1")), (tmp_path / "second.txt", fill_the_disk)
        )
    assert not list(tmp_path.iterdir())
