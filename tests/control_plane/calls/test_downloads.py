import pytest

from control_plane.calls.downloads import in_batches


@pytest.mark.parametrize("count", [0, 1, 500, 1001])
async def test_a_list_of_any_length_is_read_whole_and_once(count):
    items = list(range(1, count + 1))

    async def page(after, limit):
        return items[after or 0 :][:limit]

    assert [item async for batch in in_batches(page, lambda item: item) for item in batch] == items
