"""The invented project: its notes, and prompts that do and do not call for them."""

from typing import NamedTuple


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
