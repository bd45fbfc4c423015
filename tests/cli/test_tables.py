"""Tables as people save them give the same points, or a message that names the cause."""

import gzip
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

NAMES = ["Ann Lee", "Room 101", "O'Neil; Pat", 'a,"b"', "#1", "NA", "Zoë", "two\nlines"]
VALUES = np.random.default_rng(0).integers(-5000, 5000, (8, 3)) / 8
FRAME = pd.DataFrame(VALUES, NAMES, ["x", "y", "z"])
PLAIN = "x,y\n1.5,2\n3,4.25\n-5,6\n"
POINTS = [[1.5, 2], [3, 4.25], [-5, 6]]


@pytest.mark.parametrize(
    ("separator", "decimal", "header", "named"),
    list(itertools.product(",;\t ", ".,", [True, False], [True, False])),
)
def test_every_dialect_of_pandas(clustr, write, separator, decimal, header, named):
    text = FRAME.to_csv(sep=separator, decimal=decimal, header=header, index=named)
    clustr.assert_reads(write("t.csv", text), VALUES)
    if named:
        assert list(clustr.table("kmeans t.csv -k 2 --labels -")["name"]) == NAMES


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.rstrip(),
        "\ufeff" + PLAIN,
        "\ufeff1.5,2\n3,4.25\n-5,6\n",
        "sep=,\n" + PLAIN,
        "Survey of 2020\n\n" + PLAIN,
        "Survey,\n,\n" + PLAIN + ",\n,\n",
        "Survey, March\n\n" + PLAIN,
        "Survey,2024\n" + PLAIN,
        "Survey 2024\n" + PLAIN.replace(",", " "),
        "Survey\n\n1.5,2\n3,4.25\n-5,6\n",
        '# made by "me, myself\n#9,9\n' + PLAIN.replace("\n3", "\n\n# note\n#7,7\n   \n3"),
        "# note\n" * 20000 + PLAIN,
        PLAIN.replace(",", " , "),
        PLAIN.replace("\n", ",\n"),
        "x,y\n1.5,2,\n3,4.25,\n-5,6,\n",
        '"x","y"\n"1.5","2"\n"3","4.25"\n"-5","6"\n',
        "  x     y\n  1.5 \t 2\n  3     4.25\n -5     6\n",
        "x,y\n+15e-1,2.\n.3E1,4.250\n\u22125,6\n",
        "x,note,y\n1.5,a;b,2\n3,a;b,4.25\n-5,a;b,6\n",
        'x,y,note\n1.5,2,5" disk\n3,4.25,"open\n-5,6,x\n',
        ",x,y\n0,1.5,2\n1,3,4.25\n2,-5,6\n",
        ",0,1\n7,1.5,2\n2,3,4.25\n5,-5,6\n",
        ",Unnamed: 0,x,y\n0,0,1.5,2\n1,1,3,4.25\n2,2,-5,6\n",
        "id,x,y\n30,1.5,2\n10,3,4.25\n20,-5,6\n",
        '"x" "y"\n"9" 1.5 2\n"4" 3 4.25\n"7" -5 6\n',
        "x\ty\n9\t1.5\t2\n4\t3\t4.25\n7\t-5\t6\n",
        "name,1,2\na,1.5,2\nb,3,4.25\nc,-5,6\n",
        "Row,x,y\n1,1.5,2\n2,3,4.25\n3,-5,6\n",
        "code,x,y\n01,1.5,2\n02,3,4.25\n10,-5,6\n",
        "Area 51\t1.5\t2\nRoute 66\t3\t4.25\nApollo 11\t-5\t6\n",
    ],
    ids=lambda text: repr(text[:40]),
)
def test_one_table_in_many_forms(clustr, write, text):
    clustr.assert_reads(write("t.csv", text), POINTS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n1,2\n3,\n5,6\n", "line 3, column 2 (y): '' is a missing value"),
        ("x,y\n1,2\n3,4x\n5,6\n", "line 3, column 2 (y): '4x' is not a number"),
        ("x,y\nNA,NA\n3,4\n5,6\n", "line 2, column 1"),
        ("1.5,oops\n3,4\n5,6\n", "line 1, column 2"),
        ("1,\n3,4\n5,6\n", "line 1, column 2"),
        ('n,x\n"a\nb",1\nc,2\nd,inf\n', "line 5, column 2"),
        ("x,y\n1,2\n3,1e999\n", "line 3, column 2"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3: it has 3 fields"),
        ("3 2\n1 2 3\n4 5 6\n7 8 9\n", "line 1: it has 2 fields"),
        ("x,y\ncm,kg\n1,2\n3,4\n", "line 2, column 1"),
        ("x;y\n1,5;2.5\n3,5;4,5\n", "--decimal"),
        ("x\ty\n1,234\t2\n3,456\t4\n", "--decimal"),
        ("n;x\na;1.234\nb;2.500\nc;980\n", "--decimal"),
        ('x\n1.5\n""\n4\n', "line 3, column 1 (x): '' is a missing value"),
        ("x,y\n$1,2\n$3,4\n", "'$1'"),
        ("height\n1,5\n2,25\n", "--separator"),
        ("0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n", "--header"),
        ("land,1990,2000\nPeru,1.5,2.5\nChad,4.5,5.5\n", "--header"),
        ("gene,0,6,24\na,1.5,2.5,1\n", "--header"),
        ("land,1990,2000\nPeru,15,25\nChad,45,55\n", "--header"),
        ("nm,400.5,410.5,420.5\na,1.5,2,1\nb,3.5,4,1\nc,5,6,2\n", "--header"),
        ("1,5\n2,05\n3,75\n", "--separator"),
        ("".join(f"{i % 4},{i}\n" for i in range(9)), "--separator"),
        ("1,5\n2\n3,25\n4,5\n", "--separator semicolon"),
        ("site,1,2\na,1.5,2.5\nb,3.5,4\n", "--header"),
        ("site,1,2\n" + "a,15,7\nb,35,40\n" * 4, "--header"),
        ("0,1\n" + "15,70\n35,4\n" * 4, "--header"),
        ("My survey\n1 1.5 2\n2 3 4.25\n", "could be a title"),
        ("Survey, March\n9,1.5,2\n4,3,4.25\n", "could be a title"),
        ("Survey\n1\t1.5\n2\t3\n", "could be a title"),
        ("x\n1,1.5\n2,3\n", "could be a title"),
        ("0\n" + "1.5\n" * 8, "--header"),
        ("".join(f'"{i + 1}" {i}.5 7\n' for i in range(8)), "say --names 1"),
        ("n,X,y\n" + "".join(f"r{i},{i},{i}.5\n" for i in range(8)), "say --names 2"),
        ("n,x\na,1\nb,2\nc,4\nAverage,2.333\n", "mean"),
        ("NA,NA,1\n1,2,3\n4,5,6\n", "line 1, column 1"),
        (",,1\n1,2,3\n4,5,6\n", "line 1, column 1"),
        ("a,?,?\nb,1,2\nc,4,5\n", "line 1, column 2"),
        ("nan\n1.5\n4.5\n", "line 1, column 1"),
        ("name,from,to,x\na,1,2,3\nb,4,5,6\n", "--input points"),
        ("#N/A,1\n2,3\n4,5\n", "line 1, column 1"),
        ("n,x\na,1\nb,2\nc,4\nTotal,7\n", "total"),
        ("x,y\n" + "1,\n" * 2000 + "1,2\n", "line 2002, column 2"),
        ("a,b\nc,d\n", "no column holds numbers"),
        ("", "no data"),
        (PLAIN.encode("utf-16"), "--encoding"),
        (gzip.compress(PLAIN.encode())[:-9], "cut short"),
    ],
    ids=lambda text: repr(text[:30]),
)
def test_what_cannot_be_read_is_named(clustr, write, text, words):
    assert words in clustr.error("kmeans -k 1", write("t.csv", text))


@pytest.mark.parametrize(
    ("text", "options", "points"),
    [
        ("0,1\n1.5,2.5\n3.5,4.5\n", "--header yes", [[1.5, 2.5], [3.5, 4.5]]),
        ("0,1\n1.5,2.5\n3.5,4.5\n", "--header no", [[0, 1], [1.5, 2.5], [3.5, 4.5]]),
        ("1901,1980\n1850,1910\n", "", [[1901, 1980], [1850, 1910]]),
        ("height\n1,5\n2,25\n", "--separator semicolon", [1.5, 2.25]),
        ("1,5\n2\n3,25\n", "--separator semicolon", [1.5, 2, 3.25]),
        ("1,5\n" * 8 + "2,0\n", "--separator comma", [[1, 5]] * 8 + [[2, 0]]),
        ("x y\n1 1.5 2\n2 3 4.25\n", "--header yes", [[1.5, 2], [3, 4.25]]),
        ("My survey\n1 1.5 2\n2 3 4.25\n", "--header no", [[1, 1.5, 2], [2, 3, 4.25]]),
        ("My survey\n\n1 1.5 2\n2 3 4.25\n", "", [[1, 1.5, 2], [2, 3, 4.25]]),
        ("1,2\n3.5,4.5\n", "", [[1, 2], [3.5, 4.5]]),
        ('"x"\n"1" 1.5\n"2" 3\n', "", [1.5, 3]),
        (",x\n0,1.5\n1,3\n", "", [1.5, 3]),
        ("".join(f"{i} {i}.5\n" for i in range(8)), "--names 1", np.arange(8) + 0.5),
        ("".join(f"{i} .5\n" for i in range(8)), "--columns 1-2", [[i, 0.5] for i in range(8)]),
        ("".join(f"{i} 7\n" for i in range(2, 9)), "", [[i, 7] for i in range(2, 9)]),
        (",x,\n26,1.5,\n7,3,\n", "", [1.5, 3]),
        (",0,\na,8,\nb,3,\n", "", [8, 3]),
        ("1|2\n3|5\n", "--separator bar", [[1, 2], [3, 5]]),
        ("1,234\t2\n3,456\t4\n", "--decimal comma", [[1.234, 2], [3.456, 4]]),
        ("1,234\t2\n3,456,000.5\t4\n", "--decimal point", [[1234, 2], [3456000.5, 4]]),
        ("1.234,5;2\n-3\u00a0456;4\n", "--decimal comma", [[1234.5, 2], [-3456, 4]]),
        ("a,b,c,d\n1,2,3,4\n9,8,7,5\n", "--columns D,1-2", [[4, 1, 2], [5, 9, 8]]),
        ('a,"b,c"\n1,2\n9,8\n', '--columns "b,c"', [2, 8]),
        ("a,b\n1,2\n9,8\n", "--names a", [2, 8]),
        (PLAIN.encode("utf-16"), "--encoding UTF-16", POINTS),
        (gzip.compress(PLAIN.encode()), "", POINTS),
    ],
)
def test_options_settle_it(clustr, write, text, options, points):
    clustr.assert_reads(write("t.csv", text), points, *options.split())


def test_the_summary_says_what_was_left_out(clustr, write):
    write("t.csv", "Title\n\nwho,x,kind,none,y\na,1,u,,2\n,,,,\nb,3,u,,4\nc,5,u,,7\n")
    summary = clustr("kmeans t.csv -k 1")
    assert summary["columns"] == ["x", "y"]
    assert summary["notes"] == [
        "rows are named by: who",
        "text columns left out: kind",
        "empty columns left out: none",
        "title rows passed over: 1",
        "empty rows, which get no label: 1",
    ]


def test_unlikely_readings_are_pointed_out(clustr, write):
    assert "--header" in clustr("linkage", write("t.csv", "0\n8\n16\n"))["notes"][0]
    assert "--separator" in clustr("linkage", write("t.csv", "1,5\n2,25\n"))["notes"][0]
    assert clustr("linkage", write("t.csv", "1,5\n2,20\n"))["notes"] == []


def test_dropped_rows_keep_their_place(clustr, write):
    write("t.csv", "n,x\na,0\nb,?\nc,1\nd,9\ne,\n")
    labels = clustr.table("linkage t.csv -k 2 --drop-missing --labels - --mst tree.csv")
    assert labels.to_numpy().tolist() == [
        [*pair] for pair in zip("abcde", ["0", "-1", "0", "1", "-1"], strict=True)
    ]
    assert Path("tree.csv").read_text() == "source,target,distance\na,c,1\nc,d,8\n"


def test_standardize(clustr, blobs):
    np.save("t.npy", np.c_[blobs * [1, 1e200, 1e-200, 7], np.full(300, 0.1)])
    np.save("z.npy", (blobs - blobs.mean(0)) / blobs.std(0))
    scaled = clustr("kmeans t.npy -k 3 --standardize --centers c.npy --labels l.npy")
    assert scaled["inertia"] == pytest.approx(clustr("kmeans z.npy -k 3")["inertia"])
    first = np.load("t.npy")[np.load("l.npy") == 0].mean(0)
    np.testing.assert_allclose(np.load("c.npy")[0], first)


@pytest.mark.parametrize("quoted", [False, True])
def test_blocks_and_threads_do_not_show(clustr, write, quoted):
    values = np.random.default_rng(2).random((90000, 2))
    names = [f'r"{i}\n,' if quoted else f"r{i}" for i in range(len(values))]
    text = pd.DataFrame(values, names, ["x", "y"]).to_csv(lineterminator="\r\n")
    clustr.assert_reads(write("t.csv", text), values, "--threads", 3)
    assert list(clustr.table("kmeans t.csv -k 1 --labels -")["name"]) == names
    write("t.csv", text + "bad,1,x\r\n" + "bad,y,1\r\n" * 200000)
    line = text.count("\n") + 1
    assert f"line {line}, column 3" in clustr.error("kmeans t.csv -k 1 --threads 7")


def test_numbers_are_rounded_correctly(clustr, write):
    rng = np.random.default_rng(3)
    digits = [str(n)[: rng.integers(1, 21)] for n in rng.integers(1, 2**64, 30000, np.uint64)]
    cells = [f"{text[:1]}.{text[1:]}e{rng.integers(-35, 35)}" for text in digits]
    cells += [
        repr(x) for x in (rng.random(10000) * 10.0 ** rng.integers(-300, 290, 10000)).tolist()
    ]
    halfway = [(2**53 + 2 * i + 1) * 125 for i in range(50)]
    cells += [f"{n + nudge}e-3" for n in halfway for nudge in (-1, 0, 1)]
    cells += ["4.9e-324", "0.000000000000000000000001", "0e99999999999999999999", "1" + "0" * 40]
    cells += [f"{x:.{rng.integers(9)}f}" for x in 10 ** rng.uniform(-3, 9, 5000)]
    cells += [f"0.{'0' * zeros}12345678901234567" for zeros in range(20)]
    write("path.edges", "".join(f"{i} {i + 1} {cell}\n" for i, cell in enumerate(cells)))
    tree = clustr.table("linkage path.edges --mst -")
    read = {int(u): float(x) for u, x in zip(tree["source"], tree["distance"], strict=True)}
    assert read == dict(enumerate(map(float, cells)))


def test_several_files_and_standard_input_are_one_input(clustr, write):
    write("a.csv", "x,y\n1.5,2\n")
    write("empty.csv", "")
    write("header.csv", "x,y\n")
    np.save("c.npy", [[-5.0, 6]])
    piped = gzip.compress(b"x;y\n3;4,25\n")
    clustr("linkage empty.csv a.csv header.csv - c.npy --linkage got.npy", input=piped)
    clustr("linkage --linkage want.npy", write("all.csv", PLAIN))
    np.testing.assert_array_equal(np.load("got.npy"), np.load("want.npy"))
    assert "has the columns x, y" in clustr.error("linkage a.csv", write("b.csv", "y,x\n1,2\n"))
    assert "2 columns" in clustr.error("linkage a.csv", write("b.csv", "1,2,3.5\n"))


def test_plain_rows_read_as_the_tokenizer_reads_them(clustr, write):
    """Without a final line end, every row of a small file goes through the tokenizer."""
    rng = np.random.default_rng(5)
    words = ["a", "b c", " d ", '"e"', '" f"', '"g,h"', 'i"j', "", "#k", "7", "é", "l\tm"]
    numbers = ["1", "2.5", " 3", "4 ", '"5"', '"6" ', "07", "8e1", "+9", "\t1", "NA", ""]
    for separator, kind in list(itertools.product(",\t ", ["points", "edges"])) * 8:
        rows = [[rng.choice(words), *rng.choice(numbers, 2)] for _ in range(2)]
        rows = [["n", "x", "y"], ["0", "1", "2"], *rows, *[[name, "3", "4"] for name in "pqrs"]]
        text = rng.choice(["\n", "\r\n", " \n"]).join(separator.join(row) for row in rows)
        line = f"linkage t.csv --input {kind} --columns 1-3 --mst -"
        line = line.replace("1-3", "2-3 --drop-missing") if kind == "points" else line
        results = []
        for ending in ["", "\n"]:
            write("t.csv", text + ending)
            done = clustr.run(line)
            results.append(done.stderr if done.returncode else done.stdout)
        assert results[0] == results[1], text


def test_damaged_files_never_crash(clustr, write):
    rng = np.random.default_rng(4)
    np.save("t.npy", VALUES)
    samples = [
        (FRAME.to_csv().encode(), "t.csv"),
        (b",a,b,c\na,0\nb,1,0\nc,2,3,0\n", "t.csv --input distances"),
        (b"source,target,weight\na,b,1\nb,7,2\n", "t.edges"),
        (b"%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n2 3 4\n", "t.mtx"),
        (b"%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n", "t.mtx"),
        (b"3 2 1\n2 1\n1 1 3 2\n2 2\n", "t.graph"),
        (Path("t.npy").read_bytes()[:200], "t.npy"),
    ]
    for (sample, line), _ in itertools.product(samples, range(30)):
        data = bytearray(sample)
        for at in rng.integers(0, len(data), rng.integers(1, 4)):
            data[at : at + rng.integers(0, 9)] = rng.choice([*',;" \n\r#-09e()', ""]).encode()
        write(line.split()[0], bytes(data))
        done = clustr.run(f"linkage {line} -k 1 --labels - --plot p.svg")
        assert done.returncode == 0 or done.stderr.startswith(b"clustr: error"), (data, done)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Auto.csv", {"na_values": "?"}),
        ("Heart.csv", {"index_col": 0}),
        ("USArrests.csv", {}),
        ("decathlon.csv", {"sep": ";"}),
        ("donnees.csv", {"sep": ";", "decimal": ","}),
        ("ozone.txt", {"sep": " "}),
        ("sklearn-iris.csv", {}),
        ("tauxchomage.csv", {"sep": ";"}),
        ("test1.csv", {"sep": ";", "decimal": ","}),
        ("winequality-red.csv", {}),
        ("worldcities-head200.csv", {}),
    ],
)
def test_published_tables_read_as_in_pandas(clustr, public_data, name, options):
    path = public_data(f"formats/csv/{name}")
    frame = pd.read_csv(path, encoding="latin-1", **options)
    clustr.assert_reads(path, frame.select_dtypes("number").dropna(), "--drop-missing")
