"""The typed records behind every ``details`` mapping of a report, a module for each kind of report.

The records are ``TypedDict``s. At run time they are the plain dictionaries that users get, so building one
costs nothing, while mypy checks the code that writes them and the views that read them. Saved reports are
checked against them, and the JSON Schema is generated from them.

Strings that can hold text of the test set have the types below. ``--no-test-text`` finds them by type.
"""

from typing import NewType

#: Text that is quoted from the test set or from an output. A report without test text drops it.
Excerpt = NewType("Excerpt", str)
#: A label, tag or entity type. It is hidden where it seems to be a text that was read as a label.
Label = NewType("Label", str)
#: A sentence of goldline's that may quote test text between single quotes. The quotation is removed.
Message = NewType("Message", str)
