"""Java as a student's process meets it: its start, its errors and its objects' contents."""

import sys
from typing import Any


def keep_running() -> None:
    """Keep a notebook from stopping Java, which cannot start again and ends with it anyway."""
    if jvm := sys.modules.get("weka.core.jvm"):
        jvm.stop = sys.modules["jpype"].shutdownJVM = lambda: None  # type: ignore[attr-defined]
        if java := sys.modules.get("skewlab.java"):  # Whoever starts it, it gets the lab's flags.
            jvm.start = lambda *args, **kwargs: java.start_weka()  # type: ignore[attr-defined]


def is_out_of_memory(error: BaseException) -> bool:
    return "OutOfMemoryError" in type(error).__name__


def state_of(value: Any) -> bytes | None:
    """Bytes that change whenever one of Weka's objects does. None for any other value."""
    classes = sys.modules.get("weka.core.classes")
    if not (classes and isinstance(value, classes.JavaObject)):
        return None
    java = value.jobject
    match type(value).__name__:  # Serialising the two big kinds is slow.
        case "Instances":
            columns = range(java.numAttributes())
            shape = f"{java.classIndex()} {java.sumOfWeights()} {len(columns)}".encode()
            return shape + b"".join(
                bytes(memoryview(java.attributeToDoubleArray(i))) for i in columns
            )
        case "Evaluation":
            return str(java.numInstances()).encode()
    return serialised(value)


def field_of(java: Any, name: str) -> Any:
    """A field that Weka keeps to itself, opened for reading and writing."""
    field = java.getClass().getDeclaredField(name)
    field.setAccessible(True)
    return field


def serialised(*wrappers: Any) -> bytes:
    from jpype import JClass, JObject

    buffer = JClass("java.io.ByteArrayOutputStream")()
    objects = JObject[:]([wrapper.jobject for wrapper in wrappers])
    JClass("weka.core.SerializationHelper").write(buffer, objects)
    return bytes(buffer.toByteArray())
