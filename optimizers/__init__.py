"""Search methods and proposers. Locks, caps, the record and the verdict belong to `akapen`."""
