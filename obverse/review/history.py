"""How to undo each action, under the id that the tab which did it chose."""

from typing import Any

from obverse.errors import ObverseError
from obverse.review.decisions import Undo


class History:
    """No tab knows another's ids, so each undoes only its own actions."""

    def __init__(self) -> None:
        self._actions: dict[str, tuple[str, Undo]] = {}

    def record(self, action: str, what: str, undo: Undo | None) -> dict[str, Any]:
        """Keep an action, and give the page's answer to it.

        Args:
            action: Its id.
            what: What it did, in a few words that follow "you".
            undo: Reverses it. None if it changed nothing.
        """
        if not undo:
            return {"said": f"Nothing changed: you had already {what}.", "undoable": False}
        self._actions[action] = what, undo
        return {"said": f"You {what}.", "undoable": True}

    def undo(self, action: str) -> dict[str, Any]:
        """Reverse the `action` with this id, and give the page's answer."""
        if not (found := self._actions.pop(action, None)):
            return {"said": "Your last action changed nothing, so there is nothing to undo."}
        what, undo = found
        try:
            undo()
        except ObverseError as error:
            raise ObverseError(f"You {what}. That cannot be undone: {error}") from error
        return {"said": f"Undone: you had {what}."}
