from xml.etree.ElementTree import fromstring

from hypothesis import given, settings
from hypothesis import strategies as st

from everdict.charts import Point, Series, line_chart

SVG = "{http://www.w3.org/2000/svg}"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.floats(0, 1e9), max_size=12))
def test_every_measured_value_gets_one_dot_inside_the_frame(values):
    points = [None if value is None else Point(value) for value in values]
    chart = fromstring(line_chart("title", [str(n) for n in range(len(values))], [Series("", points)]))
    heights = [float(dot.get("cy")) for dot in chart.iter(f"{SVG}circle")]
    assert len(heights) == len(values) - values.count(None)
    assert all(0 < height < 220 for height in heights)


def test_names_and_labels_stay_text():
    name = '"><b>&'
    lines = [Series(name, [Point(1, mark=name, link=name)])] * 2
    chart = fromstring(line_chart(name, [name], lines))
    assert chart.get("aria-label") == name
    assert not list(chart.iter(f"{SVG}b"))
