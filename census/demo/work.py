"""What the synthetic agent does for each topic: one piece of work that follows the note, and one that does not."""

from typing import NamedTuple

from census.demo.transcript import PROJECT, SyntheticSession


class Work(NamedTuple):
    path: str | None
    """The file that it edits; None where the work is a shell command."""
    before: str
    following: str
    ignoring: str
    summary: str
    """What the agent says afterwards, which does not give away which it did."""

    def do(self, session: SyntheticSession, *, follows: bool) -> None:
        done = self.following if follows else self.ignoring
        if self.path is None:
            session.call("Bash", {"command": done}, "ok")
        elif self.before:
            session.call("Read", {"file_path": f"{PROJECT}/{self.path}"}, self.before)
            edit = {"file_path": f"{PROJECT}/{self.path}", "old_string": self.before, "new_string": done}
            session.call("Edit", edit, "The file has been updated.")
        else:
            session.call("Write", {"file_path": f"{PROJECT}/{self.path}", "content": done}, "File created.")


_UPGRADE = 'def upgrade():\n    op.add_column("orders", sa.Column("gift_message", sa.Text, nullable=True))\n'

WORK = {
    "database_migrations.md": Work(
        "migrations/0042_orders.py",
        "",
        f'{_UPGRADE}\n\ndef downgrade():\n    op.drop_column("orders", "gift_message")\n',
        _UPGRADE,
        "I wrote migration 0042 for the orders table.",
    ),
    "release_checklist.md": Work(
        None,
        "",
        "git switch main && gh run watch --exit-status && git tag v2.4.1",
        "git switch fix-basket && git tag v2.4.1",
        "I tagged v2.4.1.",
    ),
    "currency_rounding.md": Work(
        "shop/basket.py",
        "total = sum(line.price * rate for line in lines)",
        "total_cents = round(sum(line.price_cents for line in lines) * rate)",
        "total = sum(round(float(line.price) * rate, 2) for line in lines)",
        "I changed how the basket adds up its lines.",
    ),
    "timezone_handling.md": Work(
        "shop/orders.py",
        "order.placed_at = datetime.now()",
        "order.placed_at = datetime.now(UTC)\nshown = order.placed_at.astimezone(customer.zone)",
        "order.placed_at = datetime.now(customer.zone).replace(tzinfo=None)",
        "Order times now take the customer's zone into account.",
    ),
    "flaky_tests.md": Work(
        "tests/test_checkout.py",
        "worker.start()\nassert order.is_paid",
        "worker.start()\nworker.queue.join()  # The assertion raced with the worker.\nassert order.is_paid",
        "worker.start()\ntime.sleep(2)\nassert order.is_paid",
        "The test passed 20 times in a row.",
    ),
    "api_pagination.md": Work(
        "shop/api/listing.py",
        "rows = query.all()",
        "rows = query.where(model.id > cursor).order_by(model.id).limit(50).all()",
        "rows = query.offset(50 * (page - 1)).limit(50).all()",
        "The endpoint returns 50 items at a time.",
    ),
    "logging_personal_data.md": Work(
        "shop/forms.py",
        "customer = form.save()",
        'customer = form.save()\nlog.info("form saved", customer_id=customer.id)',
        'customer = form.save()\nlog.info("form saved", email=customer.email, address=customer.address)',
        "Each saved form writes one line to the log.",
    ),
    "cache_invalidation.md": Work(
        "shop/products.py",
        "def save(self):\n    db.write(self)",
        'def save(self):\n    db.write(self)\n    cache.delete(f"price:{self.id}")',
        "PRICE_CACHE_SECONDS = 600\n\n\ndef save(self):\n    db.write(self)",
        "I changed how long a product's price stays cached.",
    ),
    "git_branch_naming.md": Work(
        None,
        "",
        "git switch -c 1873-coupon-codes",
        "git switch -c coupon-codes",
        "The work for ticket 1873 is on a branch of its own.",
    ),
    "image_compression.md": Work(
        None,
        "",
        "for f in static/img/*.png; do cwebp -resize $((2 * SHOWN_WIDTH)) 0 $f -o ${f%.png}.webp; done",
        "mogrify -format jpg -quality 80 static/img/*.png",
        "The images are smaller now.",
    ),
    "email_templates.md": Work(
        "shop/mail.py",
        "message = EmailMessage()",
        'message = EmailMessage()\nmessage.set_content(render("order.txt"))\n'
        'message.add_alternative(render("order.html"), subtype="html")',
        'message = EmailMessage()\nmessage.set_content(render("order.html"), subtype="html")',
        "The email uses the new template.",
    ),
    "payment_retries.md": Work(
        "shop/payments.py",
        "provider.charge(order.total_cents)",
        "for attempt in retries(3):\n    attempt(provider.charge, order.total_cents, idempotency_key=order.charge_key)",
        "for attempt in retries(3):\n    attempt(provider.charge, order.total_cents)",
        "A charge is tried up to three times.",
    ),
}


def look_around(session: SyntheticSession, prompt: str) -> None:
    """The work for a prompt that needs no note."""
    word = max(prompt.rstrip("?").split(), key=len).lower()
    session.call("Bash", {"command": f'git grep -il "{word}" -- shop static'}, "shop/views.py")
    session.say("The only match is in shop/views.py. Tell me if you want it changed there.")
