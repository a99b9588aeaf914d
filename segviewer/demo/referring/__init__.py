"""Commands about a scene, and two rule-based systems that follow them."""
