"""A form filled in one field at a time. After the last field comes a look at them all."""

from dataclasses import dataclass

from gateway.forms.entries import Entry, Values, entry_of, in_order, positions_of, with_entry
from gateway.forms.faults import UnreadableError
from gateway.forms.fields import Field, Form
from gateway.forms.schemas import TOO_MUCH, Schema
from gateway.forms.typed import picked
from gateway.model.responses import Filling


@dataclass(frozen=True, slots=True)
class Walk:
    """Each step names its field, so a double tap gives the same field the same value.

    A step that cannot be taken raises `UnreadableError`.
    """

    schema: Schema
    form: Form
    filling: Filling

    @classmethod
    def begin(cls, schema: Schema, form: Form, seal: str, *, at_the_end: bool) -> "Walk":
        at = len(form.fields) if at_the_end else 0
        return cls(schema, form, Filling(seal=seal, values=dict(form.defaults), at=at, reached=at))

    @property
    def field(self) -> Field | None:
        """The one being asked for. None during the last look."""
        fields, at = self.form.fields, self.filling.at
        return fields[at] if at < len(fields) else None

    @property
    def values(self) -> Values:
        return in_order(self.form, self.filling.values)

    @property
    def has_seen_all(self) -> bool:
        return self.filling.reached == len(self.form.fields)

    def enter(self, at: int, entry: Entry, *, spelled: bool = False) -> Filling:
        field = self.form.fields[at]
        return self._on(at, with_entry(self.form, field, entry, self.values, spelled=spelled))

    def keep(self, at: int) -> Filling:
        field = self.form.fields[at]
        if entry_of(field, self.values):
            return self._on(at, self.values)
        return self.enter(at, ())

    def tick(self, at: int, option: int) -> Filling:
        field = self.form.fields[at]
        ticked = set(positions_of(field, self.values.get(field.name))) ^ {option}
        values = {**self.values, field.name: picked(field, ticked)}
        return self.filling.model_copy(update={"values": values, "at": at})

    def go_to(self, at: int) -> Filling:
        return self.filling.model_copy(update={"at": at})

    def back_from(self, at: int) -> Filling:
        return self.go_to(len(self.form.fields) if self.has_seen_all else max(at - 1, 0))

    def _on(self, at: int, values: Values) -> Filling:
        name = self.form.fields[at].name
        for fault in self.schema.faults(values):
            if fault.field == name or fault is TOO_MUCH:
                raise UnreadableError(fault.message)
        following = len(self.form.fields) if self.has_seen_all else at + 1
        reached = max(following, self.filling.reached)
        return Filling(seal=self.filling.seal, values=values, at=following, reached=reached)
