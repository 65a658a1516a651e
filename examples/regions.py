# pip install NONIUS/python
import nonius


@nonius.region("step")
def add(total: int, step: int) -> int:
    return total + step


with nonius.region("solve"):
    total = 0
    for step in range(1, 11):
        total = add(total, step)
print(total)
