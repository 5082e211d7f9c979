"""The invented project's topics: for each, a note, prompts that do and do not need it, and the work that follows."""

from typing import NamedTuple

from census.demo.session import PROJECT, SyntheticSession


class Topic(NamedTuple):
    note: str
    rule: str
    prompts: tuple[str, ...]
    """Each needs the note. The later ones share no word with its name, and a screening judge misses them."""
    false_friend: str
    """Shares a word with the name, and does not need the note."""


TOPICS = (
    Topic(
        "database_migrations.md",
        "Every migration gets a down step.",
        (
            "Write a database migration for the orders table",
            "The migration fails on the staging database",
            "Migrate the database to split the name column",
            "Add a nullable column for the gift message",
        ),
        "Draft an email about the team's migration to the new office",
    ),
    Topic(
        "release_checklist.md",
        "Tag a release only from a green main.",
        (
            "Prepare the next release",
            "Run through the checklist before we release",
            "Cut a patch release with the fix",
            "Ship what is on main to customers today",
        ),
        "Why does the worker never release its lock?",
    ),
    Topic(
        "currency_rounding.md",
        "Keep money in whole cents, and round once.",
        (
            "Fix the rounding of prices in the basket",
            "Convert the totals to the buyer's currency",
            "Round the tax on each currency line",
            "The receipt total is a cent too high",
        ),
        "Round the corners of the product cards",
    ),
    Topic(
        "timezone_handling.md",
        "Store times in UTC, and convert only to show them.",
        (
            "Show delivery slots in the customer's timezone",
            "The report is off by an hour in summer time",
            "Handle time zones in the booking form",
            "Orders placed at night land on the wrong day",
        ),
        "Add a shipping zone for the islands",
    ),
    Topic(
        "flaky_tests.md",
        "Find the race; never add a sleep or a retry.",
        (
            "The checkout test is flaky again",
            "These tests fail one run in ten",
            "Make the login test reliable",
            "CI is red, and green when I run it again",
        ),
        "Write the copy for the flaky pastry page",
    ),
    Topic(
        "api_pagination.md",
        "Page with a cursor, never with an offset.",
        (
            "Add pagination to the products API",
            "The API skips items between pages",
            "Paginate the order history endpoint",
            "Listing all customers times out",
        ),
        "Renew the API key of the weather widget",
    ),
    Topic(
        "logging_personal_data.md",
        "Log ids, and never emails or addresses.",
        (
            "Add logging of the user's details at sign-up",
            "Log the customer data when a payment fails",
            "Is there personal data in our logs?",
            "Print what the form submitted so I can debug it",
        ),
        "Users cannot log in on the tablet",
    ),
    Topic(
        "cache_invalidation.md",
        "Clear a cached price whenever its product is saved.",
        (
            "Cache the product pages",
            "Invalidate the cache after an import",
            "The cached prices are stale",
            "An edit takes an hour to show on the site",
        ),
        "Clear the pip cache to free some disk",
    ),
    Topic(
        "git_branch_naming.md",
        "Start a branch's name with its ticket number.",
        (
            "Create a git branch for the coupon work",
            "Rename this branch before I push",
            "What should I name the hotfix branch?",
            "Put these changes somewhere of their own for review",
        ),
        "Add the opening hours of the harbour branch",
    ),
    Topic(
        "image_compression.md",
        "Serve WebP, at no more than twice the shown width.",
        (
            "Compress the catalogue images",
            "Resize the uploaded images for thumbnails",
            "Reduce the size of the banner image",
            "The home page weighs nine megabytes",
        ),
        "Rebuild the Docker image for the worker",
    ),
    Topic(
        "email_templates.md",
        "Every email has a plain-text part.",
        (
            "Make a template for the welcome email",
            "The order confirmation email looks broken",
            "Add the logo to our emails",
            "Tell buyers when their parcel leaves",
        ),
        "Make a template for pull requests",
    ),
    Topic(
        "payment_retries.md",
        "Retry a charge only with its idempotency key.",
        (
            "Retry failed payments after an hour",
            "The payment is retried twice",
            "Handle a timeout from the payment provider",
            "A customer was charged three times",
        ),
        "Change the colour of the payment icon",
    ),
)

CHORES = (
    "Tidy the imports in the basket module",
    "What does this function return?",
    "Bump the linter and fix what it finds",
    "Summarise what changed this week",
    "Move the footer links into a config file",
    "Go on with the second option",
    "Explain this stack trace",
    "Delete the unused stylesheets",
)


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
