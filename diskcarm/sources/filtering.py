"""`--where`: some of a source's rows, with the keys that they have in the whole."""

from diskcarm.errors import InputError
from diskcarm.sources.base import Source
from diskcarm.sources.shards import Shards
from diskcarm.sources.sqlalchemy import DatabaseSource
from diskcarm.sources.sqlite.source import SqliteSource


def filtered(source: Source, where: str) -> Source:
    if not where.strip():
        raise InputError('--where is blank; give a condition such as "price > 100", or omit it')
    if isinstance(source, Shards):
        return Shards([filtered(shard, where) for shard in source.sources])
    if isinstance(source, SqliteSource | DatabaseSource):
        return source.filtered(where)
    raise InputError(
        f"--where needs a database, which {source.description} is not; import it first"
    )
