"""Reading a report in a browser."""


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_inner_texts()


def tiles(page, holder):
    return dict(text.split("\n") for text in page.locator(f"#{holder} .tile").all_inner_texts())


def visible_colors(page, canvas):
    script = """(id) => {
      const canvas = document.getElementById(id);
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return [...new Set(new Uint32Array(data.buffer))];
    }"""
    return {"#" + pixel.to_bytes(4, "little")[:3].hex() for pixel in page.evaluate(script, canvas)}
