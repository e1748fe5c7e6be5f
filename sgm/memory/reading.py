"""The methods of `Memory` that read."""

from collections.abc import Mapping

from sgm import dates
from sgm.errors import BadInput, NoteNotFound, VaultUnavailable
from sgm.indexing.past import Exclusions
from sgm.memory.core import Core, Day, healing
from sgm.recall import neighbours
from sgm.recall.locate import locate, not_found
from sgm.recall.ranking import Steps
from sgm.recall.request import Request, Texts, make_scope
from sgm.results import Excerpt, Json, Recall
from sgm.store.notes import NoteRow


class Reading(Core):
    @healing
    def recall(
        self,
        question: str = "",
        *,
        limit: int = 8,
        budget: int = 6000,
        folder: Texts = None,
        graph: bool = True,
        tag: Texts = None,
        where: Mapping[str, object] | Texts = None,
        since: Day = None,
        until: Day = None,
        current: bool = False,
        as_of: Day = None,
        known_at: Day = None,
        pool: int = Steps.pool,
        explain: bool = False,
        sync: bool = False,
    ) -> Recall:
        """The notes and passages that answer a question. With filters alone, the newest notes.

        `current` and `as_of` keep what was true today or on a day. `known_at` answers from the vault as
        it was then. `sync` first catches up with the folder, and embeds for a few seconds.
        """
        moment = dates.parse_moment(known_at) if known_at else None
        day = dates.parse_day(as_of) if as_of else dates.local_day(min(moment or "9", dates.now()))
        scope = make_scope(
            self._scope.bounds, folder, tag, where, since, until, day if current or as_of else None
        )
        request = Request(
            question, scope, limit, budget, Steps(graph=graph, pool=pool), explain, day, bool(moment)
        )
        warnings = self._catch_up(embed=bool(request.question)) if sync else []
        if moment:
            with self._past.at(moment) as source:
                found = self._past_recaller.recall(request)
                warnings += ["sgm had recorded no note by that time"] * (not source.list().stamps)
        else:
            found = self._recaller.recall(request)
        found.warnings[:0] = warnings
        return found

    @healing
    def read(self, note: str, *, lines: str | tuple[int, int] | None = None, known_at: Day = None) -> Excerpt:
        """A note as it is on disk or was at a time, or the part that NOTE#Heading or `lines` picks."""
        from sgm.vault.excerpt import excerpt

        if known_at:
            moment = dates.parse_moment(known_at)
            self._catch_up(embed=False)
            with self._past.at(moment, embed=False) as source, self._past.index.read() as db:
                row, heading = locate(db, note, self._scope)
                return excerpt(row.path, row.title, source.read(row.path).data, heading, lines)
        row, heading = self._locate(note)
        try:
            data = self._workspace.folder.read(row.path).data
        except OSError as error:
            raise VaultUnavailable(f"{row.path} cannot be read ({error.strerror}); check the file") from error
        return excerpt(row.path, row.title, data, heading, lines)

    @healing
    def links(self, note: str, *, to: str | None = None, similar: bool = False, limit: int = 8) -> Json:
        """A note's links, backlinks and tags; or its route to another note; or related, unlinked notes."""
        if to and similar:
            raise BadInput("ask for a route or for similar notes, not both")
        self._catch_up(embed=similar)
        start, end = self._locate(note)[0], to and self._locate(to)[0]
        with self._workspace.index.read() as db:
            view = self._recaller.views.get(db, self._scope)
            if end:
                return neighbours.shortest_path(db, view, start, end)
            if similar:
                return neighbours.similar(db, view, self._recaller.nearest, start, max(limit, 1))
            return neighbours.linked(db, view, start, lambda: self._workspace.folder.list().others)

    @healing
    def history(self, note: str | None = None, *, limit: int = 20) -> Json:
        """The versions and events of a note, across its renames, or of the whole vault. Newest first."""
        from sgm.recall import timeline

        if limit < 1:
            raise BadInput("the limit must be 1 or more")
        self._catch_up(embed=False)
        with self._workspace.history.read() as db:
            excluded = Exclusions(self._workspace, db)

            def is_visible(path: str, at: str) -> bool:
                return self._scope.may_see(path) and not excluded.hides(path, at)

            path = timeline.find_path(db, note, is_visible) if note else None
            entries = timeline.entries(db, path, is_visible, min(limit, 10**6) + 1)
        return {"path": path, "entries": entries[:limit], "has_more": len(entries) > limit}

    def _locate(self, name: str) -> tuple[NoteRow, str]:
        """A note that is on disk now, and not left out."""
        for is_last_try in (False, True):
            try:
                with self._workspace.index.read() as db:
                    row, heading = locate(db, name, self._scope)
                if self._workspace.folder.list([row.path]).stamps:
                    return row, heading
            except NoteNotFound:
                pass
            if not is_last_try:
                self._catch_up(embed=False)
        raise not_found(name)
